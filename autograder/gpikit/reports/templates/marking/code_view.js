// Drawing a function that a person may look at.

import {pointAt} from "./actions.js";
import {element, showPressed} from "./elements.js";
import {currentQuestion} from "./position.js";
import {stateOf} from "./rows.js";

/**
 * Returns what the grader found in a function.
 * @param {Answer} answer
 * @returns {HTMLElement[]}
 */
export function findingsOn(answer) {
  const points = currentQuestion().points;
  const summary = `The grader gave ${answer.gradersMark} of ${points}. ${answer.findings}`;
  const failure = element("pre", {hidden: !answer.failure}, answer.failure ?? "");
  return [element("p", {}, summary), failure];
}

/**
 * Returns the listings of a function and its helpers, or a sentence on why there are none.
 * @param {Answer} answer
 */
export function listingsOf(answer) {
  if (answer.code?.length) return answer.code.map(excerpt => listing(answer, excerpt));
  const why = answer.passes ? "It now passes every check." : "Its code is in the whole notebook.";
  return [element("p", {}, why)];
}

/**
 * Returns the name of the file or the cell that a place is in.
 * @param {Place} place
 */
function homeOf(place) {
  if (place.file) return place.file;
  return place.cell ? `Cell ${place.cell}` : "The script";
}

/**
 * Returns an excerpt of code, with a button for each line.
 * @param {Answer} answer
 * @param {Excerpt} excerpt
 */
function listing(answer, excerpt) {
  const start = excerpt.place;
  const pointedAt = stateOf(answer).line;
  const lines = [];
  for (const [index, text] of excerpt.source.split("\n").entries()) {
    const number = start.line + index;
    const name = `${start.cell}:${number}:${start.file}`;
    const properties = {className: "line", onclick: () => pointAt(answer, name)};
    const line = element("button", properties, element("i", {}, `${number}`), text);
    showPressed(line, name === pointedAt);
    lines.push(line);
  }
  const heading = element("span", {className: "quiet"}, `${homeOf(start)}. Click the faulty line.`);
  return element("div", {}, heading, element("pre", {className: "code"}, ...lines));
}
