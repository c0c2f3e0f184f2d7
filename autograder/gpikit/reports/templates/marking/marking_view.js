// Drawing the current answer's marking: the ticks, the comments, and any marks that conflict.

import {moveItemUp, reuse, takeRival, toggle} from "./actions.js";
import {commentLines, commentsOn, havingComment} from "./comments.js";
import {askForComment, askForItem, deleteItem, showList} from "./dialogs.js";
import {$, element, fill, showInBox, showPressed, smallButton} from "./elements.js";
import {schemeOf, shownItems} from "./items.js";
import {current, currentQuestion} from "./position.js";
import {earlierRowOf, havingTick, stateOf} from "./rows.js";
import {pointsOf, worthOf} from "./rubric.js";
import {showGroup, showProgress} from "./view.js";

const MOST_KEYS = 9;  // comments that get a key

/** Draws all that depends on the current answer's marking. */
export function showMark() {
  const state = stateOf(current());
  showNote(state);
  $("mark").value = `${state.mark ?? ""}`;
  $("mark").setCustomValidity("");
  $("mark-trouble").hidden = true;
  $("comment").value = state.comment;
  showKeepButton(state);
  showGroup();
  showRivals(state);
  const items = shownItems(currentQuestion());
  $("rubric").replaceChildren(...items.map((item, index) => rubricLine(item, index, state.ticks)));
  $("reuse").replaceChildren(...commentsOn(currentQuestion()).map(reuseLine));
  showOffset();
  showProgress();
}

/**
 * Draws what the marker should know before marking this answer.
 * @param {State} state
 */
function showNote(state) {
  let note = current().rivals.length && state.note ? "These marks conflict." : state.note;
  const earlier = earlierRowOf(current());
  if (earlier && state.mark === null) {
    note += ` You gave ${earlier.mark || "a comment"} to an earlier version of this answer.`;
  }
  showInBox("note", note.trim());
}

/**
 * Offers to keep ticks that wait, or the grader's mark, while there is no mark.
 * @param {State} state
 */
function showKeepButton(state) {
  const hasTicks = state.ticks.length > 0;
  $("keep").hidden = state.mark !== null || !(hasTicks || currentQuestion().isCode);
  $("keep-words").textContent = hasTicks ? "Keep these ticks" : "Keep the grader's mark";
}

/**
 * Draws marks that conflict side by side, while none of them stands.
 * @param {State} state
 */
function showRivals(state) {
  const rivals = state.mark === null ? current().rivals : [];
  $("rivals").replaceChildren(...rivals.map(rivalBox));
}

/**
 * Returns one of the marks that conflict, with its ticks and its comment.
 * @param {Rival} rival
 */
function rivalBox(rival) {
  const ticks = element("ul", {});
  for (const item of rival.ticks.length ? shownItems(currentQuestion()) : []) {
    const isTicked = rival.ticks.includes(item.id);
    const words = element("div", {}, `${item.text} (${pointsOf(currentQuestion(), item)})`);
    if (item.html) fill(words, item.html);
    const className = isTicked && item.percent >= 0 ? "yes" : "no";
    if (isTicked || item.html) ticks.append(element("li", {className}, words));
  }
  const heading = element("b", {}, `${rival.who}: ${rival.mark ?? "erased"}`);
  const take = rival.formerPoints === null
    ? element("button", {onclick: () => takeRival(rival)}, `Take ${rival.who}'s`)
    : `That was out of ${rival.formerPoints}. To follow it, mark the answer again.`;
  return element("div", {className: "box"}, heading, ticks, element("p", {}, rival.comment), take);
}

/**
 * Returns a small button that shows how many these answers are, and lists them.
 * @param {string} label
 * @param {string} text
 * @param {Answer[]} answers
 */
function listButton(label, text, answers) {
  const title = `${answers.length} on this page with: ${text}`;
  return smallButton(`${answers.length}`, label, () => showList(title, answers));
}

/**
 * Returns the buttons for one item of the rubric.
 * @param {Item} item
 * @param {number} index
 * @param {string[]} ticks
 */
function rubricLine(item, index, ticks) {
  const question = currentQuestion();
  const number = index + 1;
  const words = element("div", {}, item.text);
  if (item.html) fill(words, item.html);  // what a marker adds is plain text
  const key = element("kbd", {}, `${number}`);
  const points = element("b", {}, `${pointsOf(question, item)}`);
  const tick = element("button", {onclick: () => toggle(index)}, key, words, points);
  showPressed(tick, ticks.includes(item.id));

  const having = havingTick(question, item.id);
  const list = listButton(`List the answers with item ${number}`, item.text, having);
  const line = element("div", {}, tick, list);
  if (!item.html) {
    line.append(smallButton("Edit", `Change item ${number}`, () => askForItem(item)));
    line.append(smallButton("×", `Delete item ${number}`, () => deleteItem(item)));
  }
  if (index > question.rubric.length) {
    line.append(smallButton("↑", `Move item ${number} up`, () => moveItemUp(item)));
  }
  return line;
}

/**
 * Returns the buttons for one earlier comment.
 * @param {string} text
 * @param {number} index
 */
function reuseLine(text, index) {
  const number = index + 1;
  const use = element("button", {onclick: () => reuse(text)}, element("div", {}, text));
  if (number <= MOST_KEYS) use.prepend(element("kbd", {}, `Shift ${number}`));
  showPressed(use, commentLines(current()).includes(text));

  const having = havingComment(currentQuestion(), text);
  const list = listButton(`List the answers with comment ${number}`, text, having);
  const reword = smallButton("Edit", `Reword comment ${number}`, () => askForComment(text));
  return element("div", {}, use, list, reword);
}

/** Says by how much a typed mark differs from its ticks, if it does. */
export function showOffset() {
  const {ticks, offset} = stateOf(current());
  const worth = worthOf(schemeOf(currentQuestion()), ticks);
  const change = offset > 0 ? `added ${offset}` : `taken off ${-offset}`;
  $("offset").hidden = !ticks.length || !offset;
  $("offset-words").textContent = `The ticks give ${worth}, and you have ${change}.`;
}
