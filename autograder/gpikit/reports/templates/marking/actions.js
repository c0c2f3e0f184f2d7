// What a marker can do: tick, type, comment, undo, save and load.

import {commentLines} from "./comments.js";
import {$, markersName, showInBox, warn} from "./elements.js";
import {moveUp, rememberItems, schemeOf, shownItems} from "./items.js";
import {showMark, showOffset} from "./marking_view.js";
import {current, currentQuestion, forward, go, goTo, position} from "./position.js";
import {edit, erase, give, giveNumber, isMarked, stateOf} from "./rows.js";
import {afterToggling, toggled, typedItem, typedNumber} from "./rubric.js";
import {loadSheet, saveSheet} from "./sheets.js";
import {recall, remember} from "./storage.js";
import {forgetSteps, undoStep} from "./undo.js";
import {blankAnswers, showAnswer, showProgress} from "./view.js";

/**
 * Gives these ticks to all the answers that a key acts on.
 * @param {string[]} ticks
 * @param {number} offset
 */
export function giveAll(ticks, offset) {
  for (const answer of position.together) give(answer, ticks, offset);
  showMark();
}

/** Takes the mark away from all the answers that a key acts on. */
function eraseAll() {
  for (const answer of position.together) erase(answer);
  showMark();
}

/**
 * Ticks an item of the rubric, or takes its tick away. Code has only one tick at a time.
 * @param {number} index
 */
export function toggle(index) {
  const question = currentQuestion();
  const item = shownItems(question)[index];
  if (!item) return;
  const state = stateOf(current());
  let after = afterToggling(schemeOf(question), state, item, $("down").checked);
  if (question.isCode) after = state.ticks.includes(item.id) ? null : {ticks: [item.id], offset: 0};
  const typed = typedItem(question, state.mark ?? 0);
  if (after?.ticks.includes(typed.id)) rememberItems(question, [typed]);
  if (after) giveAll(after.ticks, after.offset);
  else eraseAll();
}

/** Switches between marking up from zero and down from full marks, for this question. */
export function toggleMarkingDown() {
  const key = `down ${currentQuestion().id}`;
  remember(key, !recall(key));
  $("down").checked = recall(key);
}

/**
 * Puts an added item one place higher.
 * @param {Item} item
 */
export function moveItemUp(item) {
  moveUp(currentQuestion(), item);
  showMark();
}

/** Gives full marks, and moves on. For code, those are the rubric's last item. */
export function giveFullMarks() {
  const {isCode, rubric} = currentQuestion();
  const ticked = isCode ? rubric.slice(-1) : rubric;
  giveAll(ticked.map(item => item.id), 0);
  forward();
}

/** Gives no marks, and moves on. */
export function giveZero() {
  giveAll([], 0);
  forward();
}

/** Confirms the ticks that wait, or the grader's mark, and moves on. */
export function keepMark() {
  if ($("keep").hidden) return;
  const {ticks, offset} = stateOf(current());
  for (const answer of position.together) {
    if (answer.passes) {
      // What was said of code that failed is not true of code that passes.
      edit(answer, {mark: "erase", rubric: "", comment: "", line: ""});
    } else if (ticks.length) {
      give(answer, ticks, offset);
    } else {
      give(answer, [], answer.gradersMark ?? 0);
    }
  }
  forward();
}

/**
 * Settles a conflict for one of its marks, with that mark's comment alone.
 * @param {Rival} rival
 */
export function takeRival(rival) {
  if (rival.mark === null) erase(current());
  else giveNumber(current(), rival.ticks, rival.mark);
  edit(current(), {comment: rival.comment});
  showMark();
}

/** Gives zero to every blank answer on the page. */
export function zeroBlanks() {
  for (const answer of blankAnswers()) give(answer, [], 0);
  showMark();
}

/** Takes back the last change, and shows the answer that it was made to. */
export function undo() {
  const answer = undoStep();
  if (answer) goTo(answer);
}

/** Switches between an answer as it is rendered and as it was typed. */
export function toggleSource() {
  position.showsSource = !position.showsSource;
  showAnswer();
}

/**
 * Gives this comment to all the answers that a key acts on. Each keeps any lines that only it has.
 * @param {string} text
 */
function setComment(text) {
  const shown = commentLines(current());
  for (const answer of position.together) {
    const own = commentLines(answer).filter(line => !shown.includes(line));
    const lines = own.filter(line => !text.split("\n").includes(line));
    edit(answer, {comment: [...lines, text].filter(Boolean).join("\n")});
  }
}

/**
 * Adds a line to this answer's comment, or takes it out again.
 * @param {string} text
 */
export function reuse(text) {
  setComment(toggled(commentLines(current()), text).join("\n"));
  showMark();
}

/**
 * Adds a line to this answer's comment, unless it has that line already.
 * @param {string} text
 */
export function addToComment(text) {
  if (!commentLines(current()).includes(text)) reuse(text);
}

/**
 * Points at a line of code, or stops pointing at it.
 * @param {Answer} answer
 * @param {string} line
 */
export function pointAt(answer, line) {
  const isPointedAt = stateOf(answer).line === line;
  edit(answer, {line: isPointedAt ? "" : line});
  showMark();
}

// Each key that is typed counts at once. So a number that goes wrong must take back its beginning.
/** @type {[Answer, Row | null][]} */
let beforeTyping = [];

/** Notes the rows as they are before a mark is typed. */
export function beginTyping() {
  beforeTyping = position.together.map(answer => [answer, recall(answer.keys[0])]);
}

/** Applies what the field for the mark now holds, or says why it does not count. */
export function typeMark() {
  const text = $("mark").value;
  const most = currentQuestion().points;
  const number = typedNumber(text, most);
  for (const [answer, row] of beforeTyping) remember(answer.keys[0], row);
  let trouble = "";
  if (!text.trim()) {
    for (const answer of position.together.filter(isMarked)) erase(answer);
  } else if (number === null || number < 0 || number > most) {
    trouble = `"${text}" is not a mark from 0 to ${most}, so it does not count.`;
  } else {
    for (const answer of position.together) giveNumber(answer, stateOf(answer).ticks, number);
  }
  $("mark").setCustomValidity(trouble);
  showInBox("mark-trouble", trouble);
  showOffset();
  showProgress();
}

/** Shows a typed mark as it counts. One that does not count stays, to be corrected. */
export function endTyping() {
  if ($("mark").validity.valid) $("mark").value = `${stateOf(current()).mark ?? ""}`;
}

/** Goes to the end of the comment, on a line of its own. */
export function beginComment() {
  if ($("comment").value) $("comment").value += "\n";
  $("comment").focus();
}

/** Applies what the field for the comment now holds. */
export function typeComment() {
  setComment($("comment").value);
  showProgress();
}

/** Saves the sheet, once the marker has given their name. */
export function save() {
  const marker = markersName();
  if (!marker) {
    warn("Type your name at the top, so that your marks can be told from another marker's.");
    $("marker").focus();
    return;
  }
  warn("");
  saveSheet(marker);
  beginTyping();  // what is in a sheet can no longer be taken back in silence
  showProgress();
}

/** Loads the sheet that the marker has picked. */
export async function load() {
  const file = $("sheet").files?.[0];
  if (!file) return;
  warn(loadSheet(await file.text()));
  $("sheet").value = "";
  forgetSteps();
  go(position.index);
}
