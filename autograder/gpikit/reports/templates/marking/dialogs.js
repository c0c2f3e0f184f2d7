// What opens over the page: lists of answers, a whole notebook, and questions to the marker.

import {addToComment, toggle} from "./actions.js";
import {noteOn, rewordComment} from "./comments.js";
import {answersTo, data} from "./data.js";
import {$, element, fill} from "./elements.js";
import {newItemId, shownItems} from "./items.js";
import {showMark} from "./marking_view.js";
import {current, currentQuestion, goTo} from "./position.js";
import {defineItem, stateOf} from "./rows.js";
import {pointsOf, typedNumber} from "./rubric.js";
import {forgetSteps} from "./undo.js";
import {whoIs} from "./view.js";

const LONGEST_PASSAGE = 300;  // characters

/**
 * Opens a list of these answers, from which the marker can go to each.
 * @param {string} title
 * @param {Answer[]} answers
 */
export function showList(title, answers) {
  $("list-title").textContent = title;
  $("list-items").replaceChildren(...answers.map(listLine));
  $("list").showModal();
  $("list-items").querySelectorAll("button")[answers.indexOf(current())]?.focus();
}

/** Opens the list of all answers to this question. */
export function showAllAnswers() {
  showList(currentQuestion().title, answersTo(currentQuestion()));
}

/**
 * Returns one answer's line in such a list.
 * @param {Answer} answer
 */
function listLine(answer) {
  const {mark} = stateOf(answer);
  const beginning = (answer.source ?? "").slice(0, 120);
  const words = `${whoIs(answer)}, ${mark === null ? "unmarked" : `marked ${mark}`}. ${beginning}`;
  return element("li", {}, element("button", {onclick: () => goTo(answer)}, words));
}

/** Opens the current student's whole notebook. */
export function showNotebook() {
  const student = data.students[current().student];
  $("file").hidden = !student.file || !student.cells.length;
  if (student.file) {
    $("file").href = ["students", ...student.file].map(encodeURIComponent).join("/");
  }
  $("whole").showModal();
  const markup = student.cells.map(number => data.cells[number]).join("");
  fill($("cells"), markup || "<p>Grade the download again to see it.</p>");
}

/**
 * Opens a dialog that asks for words, and perhaps for points. A complaint keeps it open.
 * @param {Asking} asking
 */
function ask(asking) {
  const asksForPoints = asking.points !== null;
  $("ask-title").textContent = asking.title;
  $("ask-text").value = asking.text;
  $("ask-text").required = asksForPoints;
  $("ask-points").value = `${asking.points ?? ""}`;
  $("ask-points-row").hidden = !asksForPoints;
  $("ask-trouble").textContent = "";
  $("ask-form").onsubmit = event => {
    const complaint = asking.apply($("ask-text").value.trim()) ?? "";
    $("ask-trouble").textContent = complaint;
    if (complaint) event.preventDefault();
    showMark();
  };
  $("ask").showModal();
}

/** Asks for the number of an answer to this question, and goes to it. */
export function askForNumber() {
  /** @param {string} text */
  function apply(text) {
    const answers = answersTo(currentQuestion());
    const found = answers.find(answer => data.students[answer.student].number === Number(text));
    return found ? goTo(found) : `This page has no answer ${text} to this question.`;
  }
  ask({title: "Go to the answer with this number.", text: "", points: null, apply});
}

/** Asks for a new item, unless this is code, whose rubric is fixed. */
export function askForNewItem() {
  const title = "Add an item. Negative points make it a deduction.";
  const item = {id: newItemId(), percent: 0, text: ""};
  if (!currentQuestion().isCode) {
    ask({title, text: "", points: "", apply: text => applyItem(item, text)});
  }
}

/**
 * Asks for a change to an item that a marker has added.
 * @param {Item} item
 */
export function askForItem(item) {
  const title = "Change this item for every answer that has it";
  const points = pointsOf(currentQuestion(), item);
  ask({title, text: item.text, points, apply: text => applyItem(item, text)});
}

/**
 * Defines the item that the dialog holds, and ticks it if it is new. Returns any complaint.
 * @param {Item} item
 * @param {string} text
 */
function applyItem(item, text) {
  const question = currentQuestion();
  const points = typedNumber($("ask-points").value, question.points);
  if (points === null || Math.abs(points) > question.points) {
    return `Its points must be from -${question.points} to ${question.points}.`;
  }
  if (!text) return "It needs some words.";
  const percent = Number((100 * points / (question.points || 1)).toFixed(4));
  defineItem(current(), {...item, percent, text});
  if (item.text) forgetSteps();
  else toggle(shownItems(question).findIndex(each => each.id === item.id));
  return "";
}

/**
 * Deletes an item that a marker has added, once that is confirmed.
 * @param {Item} item
 */
export function deleteItem(item) {
  if (confirm(`Delete “${item.text}” for the whole class? Marks that have it will change.`)) {
    defineItem(current(), {...item, percent: 0, text: ""});
    forgetSteps();
    showMark();
  }
}

/**
 * Asks for other words for a comment.
 * @param {string} old
 */
export function askForComment(old) {
  ask({
    title: "Reword this comment for every answer on this page. With no words, it is removed.",
    text: old,
    points: null,
    apply: text => rewordComment(currentQuestion(), old, text),
  });
}

/**
 * Returns the text with one space between its words.
 * @param {string} text
 */
function inOneLine(text) {
  return text.trim().split(/\s+/).join(" ");
}

/** Asks for a note on the passage of the answer that is selected. */
export function askForNote() {
  if (currentQuestion().isCode) return;
  const selection = getSelection();
  const passage = inOneLine(`${selection ?? ""}`);
  const isInTheAnswer = $("answer").contains(selection?.anchorNode ?? null);
  const selected = selection?.rangeCount ? selection.getRangeAt(0).cloneContents() : null;
  const hasAFormula = Boolean(selected?.querySelector("mjx-container"));
  let trouble = "";
  if (!passage || !isInTheAnswer || hasAFormula || passage.length > LONGEST_PASSAGE) {
    trouble = "For a note in its place, first select a few words of the answer, with no formula.";
  } else if (inOneLine($("answer").innerText).split(passage).length > 2) {
    trouble = "The answer has those words twice. For a note in its place, select a few more.";
  }
  // It opens in any case, since the note that is typed next must not run as shortcuts.
  ask({
    title: trouble ? `${trouble} This one will be a plain comment.` : `A note on “${passage}”`,
    text: "",
    points: null,
    apply: text => text && addToComment(trouble ? text : noteOn(passage, text)),
  });
}
