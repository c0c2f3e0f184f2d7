// Drawing the answer, the stop between two questions, and the counts at the top.

import {findingsOn, listingsOf} from "./code_view.js";
import {answersTo, data, questions} from "./data.js";
import {$, element, fill, showPressed} from "./elements.js";
import {showMark} from "./marking_view.js";
import {current, currentQuestion, groupOf, position} from "./position.js";
import {isMarked, stateOf} from "./rows.js";
import {countUnsaved} from "./sheets.js";
import {recall} from "./storage.js";
import {canUndo} from "./undo.js";

/**
 * Returns what to call an answer. It has the student's name only if names are shown.
 * @param {Answer} answer
 */
export function whoIs(answer) {
  const {number, name, id} = data.students[answer.student];
  return $("names").checked ? `Answer ${number}: ${name} ${id}` : `Answer ${number}`;
}

/** Draws the current answer, with its question and its marking. */
export function showAnswer() {
  const answer = current();
  const question = currentQuestion();
  $("work").hidden = false;
  $("stop").hidden = true;
  $("question").value = question.id;
  $("out-of").textContent = `of ${question.points}`;
  $("who").textContent = whoIs(answer);
  $("down").checked = Boolean(recall(`down ${question.id}`));
  showPressed($("source"), position.showsSource);
  for (const id of ["source", "add", "passage", "down-box", "model-box"]) {
    $(id).hidden = question.isCode;
  }
  $("prompt-box").open = !question.isCode;
  fill($("prompt"), question.prompt);
  fill($("model"), (answer.model ?? "") + question.model);
  if (position.showsSource && !question.isCode) {
    $("answer").replaceChildren(element("pre", {}, answer.source ?? ""));
  } else if (!question.isCode) {
    fill($("answer"), answer.html || "<p class=bad>No answer was found.</p>");
  }
  showMark();
}

/** Draws the answers that a key acts on with this one. For code, those have a listing each. */
export function showGroup() {
  const answer = current();
  const group = groupOf(answer);
  const isCode = currentQuestion().isCode;
  const parts = isCode ? findingsOn(answer) : [];
  if (group.length > 1) {
    const how = isCode ? "give the same results" : "are identical";
    const words = `These ${group.length} ${how}. A key acts on all that are checked.`;
    parts.push(element("p", {className: "box"}, words));
  }
  for (const member of group) {
    if (group.length > 1) parts.push(memberBox(member));
    if (isCode) parts.push(...listingsOf(member));
  }
  $("twins").replaceChildren();
  $(isCode ? "answer" : "twins").replaceChildren(...parts);
}

/**
 * Returns the line whose checkbox says whether keys act on this member of a group too.
 * @param {Answer} answer
 */
function memberBox(answer) {
  const box = element("input", {
    type: "checkbox",
    checked: position.together.includes(answer),
    disabled: answer === current(),
  });
  box.onchange = () => {
    position.together = position.together.filter(other => other !== answer);
    if (box.checked) position.together.push(answer);
  };
  const {mark} = stateOf(answer);
  const label = element("label", {}, box, ` ${whoIs(answer)} `);
  const marked = element("span", {className: "quiet"}, mark === null ? "" : `marked ${mark}`);
  return element("p", {className: "member"}, label, marked);
}

/**
 * Draws the stop after a question's last answer.
 * @param {Answer | undefined} next
 */
export function showStop(next) {
  const open = answersTo(currentQuestion()).filter(answer => !isMarked(answer)).length;
  const left = open ? `Still without a mark: ${open}.` : "All of its answers are marked.";
  $("stop-words").textContent = `That was the last answer to “${currentQuestion().title}”. ${left}`;
  $("go-on").hidden = !next;
  $("go-on-words").textContent = next ? `Go on to “${questions[next.question].title}”` : "";
  const isDone = data.answers.every(answer => answer.isOptional || isMarked(answer));
  $("finish").hidden = Boolean(next) && !isDone;
  $("work").hidden = true;
  $("stop").hidden = false;
  showProgress();
}

/** Returns the unmarked written answers that are empty, and have no note to say why. */
export function blankAnswers() {
  return data.answers.filter(each => each.html === "" && !stateOf(each).note && !isMarked(each));
}

/** Draws the counts at the top: what is marked, what is unsaved, and what is blank. */
export function showProgress() {
  const needed = data.answers.filter(answer => !answer.isOptional);
  const done = needed.filter(isMarked).length;
  $("bar").max = needed.length || 1;
  $("bar").value = done;

  const here = answersTo(currentQuestion());
  const doneHere = here.filter(isMarked).length;
  const optional = current().isOptional ? " (optional)" : "";
  $("progress").textContent =
    `${doneHere} of ${here.length} marked here${optional}, ${done} of ${needed.length} in all`;

  const unsaved = countUnsaved();
  $("save").textContent = unsaved ? `Save sheet (${unsaved} unsaved)` : "Save sheet";
  $("save").className = unsaved ? "unsaved" : "";
  $("undo").disabled = !canUndo();

  const blank = blankAnswers().length;
  $("blanks").textContent = `Zero the blank answers (${blank})`;
  $("blanks").hidden = !blank;
}
