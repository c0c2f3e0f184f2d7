// Which key and which button does what, and the start of the page.

// By the button's id.
const BUTTONS = {
  full: giveFullMarks,
  zero: giveZero,
  keep: keepMark,
  blanks: zeroBlanks,
  source: toggleSource,
  add: addItem,
  "no-offset": () => giveAll(stateOf(current()).ticks),
  next: () => step(1),
  back: () => step(-1),
  unmarked: nextUnmarked,
  notebook: showNotebook,
  load: () => $("sheet").click(),
  save,
  "ask-cancel": () => $("ask").close(),
};

// By the key's name, in lower case. The digits from 1 on are in `actionForDigit`.
const KEYS = {
  f: BUTTONS.full,
  0: BUTTONS.zero,
  k: BUTTONS.keep,
  a: BUTTONS.add,
  s: BUTTONS.source,
  n: BUTTONS.notebook,
  u: BUTTONS.unmarked,
  enter: BUTTONS.next,
  arrowright: BUTTONS.next,
  arrowleft: BUTTONS.back,
  c: () => $("comment").focus(),
  m() {
    $("mark").focus();
    $("mark").select();
  },
};

// Returns the function that a key press calls, or nothing if the key is the browser's to handle.
function actionFor(event) {
  const key = event.key.toLowerCase();
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (hasModifier) return key === "s" ? save : null;
  if (document.querySelector("dialog[open]")) return null;
  if (key === "enter" && event.target.matches("button, a, summary")) return null;
  if (event.target.matches("textarea, input:not([type=checkbox]), select")) {
    return actionInField(event, key);
  }
  // A key that is held must not mark a class.
  if (event.repeat && !key.startsWith("arrow")) return null;
  const digit = digitOf(event, key);
  if (Number.isNaN(digit)) return KEYS[key];
  return actionForDigit(digit, event.shiftKey);
}

// Returns the function that leaves a field, if the key is Escape, or Enter on a valid value.
function actionInField(event, key) {
  const field = event.target;
  const isEnter = key === "enter" && !event.shiftKey && !event.isComposing;
  const leaves = key === "escape" || (isEnter && field.validity.valid);
  if (!leaves) return null;
  return () => {
    field.blur();
    showMark();
  };
}

// Returns a key's digit, or NaN. On some keyboards the digits need Shift, so its place decides.
function digitOf(event, key) {
  const inTopRow = /^Digit(\d)$/.exec(event.code);
  return inTopRow ? Number(inTopRow[1]) : Number.parseInt(key);
}

// Returns the function that ticks this item or, with Shift, that uses this comment.
function actionForDigit(digit, withShift) {
  if (digit === 0) return KEYS[0];
  if (withShift) return () => $("reuse").children[digit - 1]?.firstChild.click();
  return () => toggle(digit - 1);
}

// Does what a key stands for, in place of what the browser would do.
function onKey(event) {
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
}

// Takes the focus off a clicked button, so that Enter moves on and does not press it again.
function onClick(event) {
  const isByPointer = event.detail > 0;
  if (isByPointer) event.target.closest("button, summary")?.blur();
}

// Takes notice of what another tab has stored.
function onStorage() {
  memory.clear();
  showProgress();
}

// Has the browser ask before the page is closed with work that is in no sheet.
function onLeaving(event) {
  if (countUnsaved()) event.preventDefault();
}

// Connects the buttons, the fields and the window to what they do.
function listen() {
  for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
  $("question").onchange = chooseQuestion;
  $("names").onchange = showAnswer;
  $("sheet").onchange = load;
  $("marker").oninput = () => remember("marker", $("marker").value);
  $("mark").onfocus = beginTyping;
  $("mark").oninput = typeMark;
  $("mark").onblur = endTyping;
  $("comment").oninput = typeComment;
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.onclose = () => document.activeElement.blur();
  }
  addEventListener("keydown", onKey);
  addEventListener("click", onClick);
  addEventListener("storage", onStorage);
  addEventListener("beforeunload", onLeaving);
}

// Starts the page where the marker left it, or else at the first answer without a mark.
function start() {
  for (const question of data.questions) {
    $("question").append(new Option(question.title, question.id));
  }
  $("marker").value = recall("marker") ?? "";
  listen();
  let to = data.items.findIndex(item => item.keys.includes(recall("place")));
  if (to < 0) to = data.items.findIndex(item => !isMarked(item));
  go(to);
}

if (data.items.length) start();
else document.body.textContent = "There are no written answers to mark.";
