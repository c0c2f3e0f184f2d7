// Comments. Each line of one can be used again, unless it is a note on a passage.

import {answersTo} from "./data.js";
import {edit, stateOf} from "./rows.js";
import {recall, remember} from "./storage.js";

const ON_A_PASSAGE = /^On “.+?”: /;  // reports/feedback/passages.py reads the same form

/**
 * Returns the line of a comment that is a note on a passage.
 * @param {string} passage
 * @param {string} text
 */
export function noteOn(passage, text) {
  return `On “${passage}”: ${text}`;
}

/**
 * Returns the lines of an answer's comment.
 * @param {Answer} answer
 */
export function commentLines(answer) {
  return stateOf(answer).comment.split("\n").filter(line => line.trim());
}

/**
 * Returns the comments used on a question. Each keeps its place, and so its key, once it has one.
 * @param {Question} question
 */
export function commentsOn(question) {
  /** @type {Set<string>} */
  const known = new Set(recall(`comments ${question.id}`) ?? []);
  const sizeBefore = known.size;
  for (const answer of answersTo(question)) {
    for (const line of commentLines(answer)) {
      if (!ON_A_PASSAGE.test(line)) known.add(line);
    }
  }
  if (known.size > sizeBefore) remember(`comments ${question.id}`, [...known]);
  return [...known];
}

/**
 * Returns the answers whose comment has this line.
 * @param {Question} question
 * @param {string} text
 */
export function havingComment(question, text) {
  return answersTo(question).filter(answer => commentLines(answer).includes(text));
}

/**
 * Returns the lines with one of them replaced, and with none that is empty or repeated.
 * @param {string[]} list
 * @param {string} old
 * @param {string} text
 */
function reworded(list, old, text) {
  const replaced = list.map(line => line === old ? text : line);
  return [...new Set(replaced)].filter(Boolean);
}

/**
 * Changes a comment on every answer that has it. With no new text, it is removed.
 * @param {Question} question
 * @param {string} old
 * @param {string} text
 */
export function rewordComment(question, old, text) {
  remember(`comments ${question.id}`, reworded(commentsOn(question), old, text));
  for (const answer of havingComment(question, old)) {
    edit(answer, {comment: reworded(commentLines(answer), old, text).join("\n")});
  }
}
