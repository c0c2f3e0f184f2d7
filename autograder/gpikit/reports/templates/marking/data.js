// What the kit has put into the page.

import {$} from "./elements.js";

/** @type {Data} */
export const data = JSON.parse($("data").textContent ?? "");
export const questions = Object.fromEntries(data.questions.map(question => [question.id, question]));

/**
 * Returns all the answers to a question.
 * @param {Question} question
 */
export function answersTo(question) {
  return data.answers.filter(answer => answer.question === question.id);
}
