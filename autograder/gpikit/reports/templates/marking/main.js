// Which key and which button does what, and the start of the page.

import {
  beginComment, beginTyping, endTyping, giveAll, giveFullMarks, giveZero, keepMark, load, save, toggle,
  toggleMarkingDown, toggleSource, typeComment, typeMark, undo, zeroBlanks,
} from "./actions.js";
import {data} from "./data.js";
import {askForNewItem, askForNote, askForNumber, showAllAnswers, showNotebook} from "./dialogs.js";
import {$} from "./elements.js";
import {showMark} from "./marking_view.js";
import {
  back, chooseQuestion, current, forward, go, goTo, nextUnmarked, position,
} from "./position.js";
import {beforeEachEdit, isMarked, stateOf} from "./rows.js";
import {countUnsaved} from "./sheets.js";
import {memory, recall, remember} from "./storage.js";
import {beginStep, forgetSteps, noteBefore} from "./undo.js";
import {showProgress} from "./view.js";

// By the button's id.
const BUTTONS = {
  full: giveFullMarks,
  zero: giveZero,
  keep: keepMark,
  blanks: zeroBlanks,
  source: toggleSource,
  add: askForNewItem,
  passage: askForNote,
  "no-offset": () => giveAll(stateOf(current()).ticks, 0),
  next: forward,
  "go-on": forward,
  back,
  undo,
  unmarked: nextUnmarked,
  all: showAllAnswers,
  notebook: showNotebook,
  help: () => $("keys").showModal(),
  load: () => $("sheet").click(),
  save,
  "save-at-last": save,
  "ask-cancel": () => $("ask").close(),
};

/**
 * The keys that work at a stop too, by their names in lower case.
 * @type {Record<string, () => void>}
 */
const MOVING_KEYS = {
  enter: forward,
  arrowright: forward,
  arrowleft: back,
  u: nextUnmarked,
  l: showAllAnswers,
  g: askForNumber,
  z: undo,
  "?": BUTTONS.help,
};

/**
 * The keys that act on an answer. The digits from 1 on are in `actionForDigit`.
 * @type {Record<string, () => void>}
 */
const MARKING_KEYS = {
  f: giveFullMarks,
  k: keepMark,
  a: askForNewItem,
  d: toggleMarkingDown,
  p: askForNote,
  s: toggleSource,
  n: showNotebook,
  c: beginComment,
  m() {
    $("mark").focus();
    $("mark").select();
  },
};

/**
 * Returns the function that a key press calls, or nothing if the key is the browser's to handle.
 * @param {KeyboardEvent} event
 */
function actionFor(event) {
  const key = event.key.toLowerCase();
  const target = targetOf(event);
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  if (hasModifier && key === "s") return save;
  if (document.querySelector("dialog[open]")) return null;
  if (target.matches("textarea, input:not([type=checkbox]), select")) {
    // In a comment, Enter begins a new line. What is typed next must not run as shortcuts.
    const enterLeaves = target.matches("textarea") ? hasModifier : target.validity.valid;
    const leaves = key === "escape" || (key === "enter" && enterLeaves && !event.isComposing);
    return leaves ? () => leave(target) : null;
  }
  if (hasModifier) return key === "z" && !event.shiftKey ? undo : null;
  if (key === "enter" && target.matches("button, a, summary")) return null;
  // A key that is held must not mark a class.
  if (event.repeat && !key.startsWith("arrow")) return null;
  if (key in MOVING_KEYS || position.isAtAStop) return MOVING_KEYS[key];
  const digit = digitOf(event);
  return Number.isNaN(digit) ? MARKING_KEYS[key] : actionForDigit(digit, event.shiftKey);
}

/**
 * Returns the element that a key is meant for. A dialog keeps the focus for a moment after it closes.
 * @param {KeyboardEvent} event
 */
function targetOf(event) {
  const focused = /** @type {HTMLElement} */ (event.target);
  const meant = focused.closest("dialog:not([open])") ? document.body : focused;
  return /** @type {HTMLInputElement} */ (meant);
}

/** Gives the keys back to the page, unless the marker has already gone on to type elsewhere. */
function onDialogClosed() {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  if (!focused?.closest("dialog[open], #comment, #mark")) focused?.blur();
}

/**
 * Takes the focus off a field.
 * @param {HTMLElement} target
 */
function leave(target) {
  target.blur();
  showMark();
}

/**
 * Returns a key's digit, or NaN. On some keyboards the digits need Shift, so its place decides.
 * @param {KeyboardEvent} event
 */
function digitOf(event) {
  const inTopRow = /^Digit(\d)$/.exec(event.code);
  return inTopRow ? Number(inTopRow[1]) : Number.parseInt(event.key);
}

/**
 * Returns the function that ticks this item or, with Shift, that uses this comment.
 * @param {number} digit
 * @param {boolean} withShift
 */
function actionForDigit(digit, withShift) {
  if (digit === 0) return giveZero;
  if (withShift) return () => $("reuse").children[digit - 1]?.querySelector("button")?.click();
  return () => toggle(digit - 1);
}

/**
 * Does what a key stands for, in place of what the browser would do.
 * @param {KeyboardEvent} event
 */
function onKey(event) {
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    beginStep();
    action();
  }
}

/**
 * Begins a step. A clicked button loses the focus, so that Enter moves on and does not press it.
 * @param {MouseEvent} event
 */
function onClick(event) {
  beginStep();
  const isByPointer = event.detail > 0;
  const pressed = /** @type {Element} */ (event.target).closest("button, summary");
  if (isByPointer && pressed instanceof HTMLElement) pressed.blur();
}

/** Takes notice of what another tab has stored. */
function onStorage() {
  memory.clear();
  forgetSteps();
  showProgress();
}

/**
 * Has the browser ask before the page is closed with work that is in no sheet.
 * @param {Event} event
 */
function onLeaving(event) {
  if (countUnsaved()) event.preventDefault();
}

/** Connects the buttons, the fields and the window to what they do. */
function listen() {
  for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
  $("passage").onmousedown = event => event.preventDefault();  // which would end the selection
  $("question").onchange = chooseQuestion;
  $("names").onchange = () => go(position.index);
  $("down").onchange = toggleMarkingDown;
  $("sheet").onchange = load;
  $("marker").oninput = () => remember("marker", $("marker").value);
  $("mark").onfocus = beginTyping;
  $("mark").oninput = typeMark;
  $("mark").onblur = endTyping;
  $("comment").oninput = typeComment;
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.onclose = onDialogClosed;
  }
  beforeEachEdit.push(noteBefore);
  addEventListener("keydown", onKey);
  addEventListener("click", onClick, {capture: true});
  addEventListener("storage", onStorage);
  addEventListener("beforeunload", onLeaving);
}

/** Starts the page where the marker left it, or else at the first answer without a mark. */
function start() {
  for (const question of data.questions) {
    $("question").append(new Option(question.title, question.id));
  }
  $("marker").value = recall("marker") ?? "";
  listen();
  const left = data.answers.find(answer => answer.keys.includes(recall("place")));
  goTo(left ?? data.answers.find(answer => !isMarked(answer)) ?? data.answers[0]);
}

if (data.answers.length) start();
else document.body.textContent = "There are no written answers to mark.";
