// Finding and making the page's elements.

/**
 * Returns the element with this id.
 * @template {string} Id
 * @param {Id} id
 */
export function $(id) {
  return /** @type {Elements[Id]} */ (document.getElementById(id));
}

/**
 * Returns a new element with these properties and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, unknown>} properties
 * @param {...(Node | string)} children
 */
export function element(tag, properties, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * Puts text into a box, which is hidden if there is none.
 * @param {string} id
 * @param {string} text
 */
export function showInBox(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}

/**
 * Shows a message at the top of the page. An empty one removes the last.
 * @param {string} text
 */
export function warn(text) {
  showInBox("trouble", text);
}

/**
 * Puts HTML into an element, and typesets its formulas.
 * @param {HTMLElement} target
 * @param {string} markup
 */
export function fill(target, markup) {
  target.innerHTML = markup;  // cleaned by the kit, and the page's policy lets nothing in it run
  typeset(target);
}

/**
 * Shows a button as pressed, or as not pressed.
 * @param {HTMLElement} target
 * @param {boolean} isPressed
 */
export function showPressed(target, isPressed) {
  target.setAttribute("aria-pressed", String(isPressed));
}

/**
 * Returns a small button, with a label that says more than its text.
 * @param {string} text
 * @param {string} label
 * @param {() => void} action
 */
export function smallButton(text, label, action) {
  const button = element("button", {className: "small", title: label, onclick: action}, text);
  button.setAttribute("aria-label", label);
  return button;
}

/** Returns the name that the marker has typed at the top. */
export function markersName() {
  return $("marker").value.trim();
}
