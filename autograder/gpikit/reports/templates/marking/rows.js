// Reading and changing what a marker has made of each answer.

import {answersTo, questions} from "./data.js";
import {markersName} from "./elements.js";
import {rememberItems, schemeOf, unmergedItems} from "./items.js";
import {addedIn, carriedOver, hasId, markOf, rounded, rubricCell, worthOf} from "./rubric.js";
import {latestUnder, remember} from "./storage.js";

/** @type {((answer: Answer) => void)[]} */
export const beforeEachEdit = [];

/**
 * Returns the row, unless the ledger has merged it. Then it is no longer this browser's to say.
 * @param {Answer} answer
 * @param {Row | null} row
 */
function unmerged(answer, row) {
  if (!row || answer.merged.includes(row.at)) return null;
  return row;
}

/**
 * Returns the row on this answer, in whichever of the student's attempts it was marked.
 * @param {Answer} answer
 */
export function rowOf(answer) {
  return unmerged(answer, latestUnder(answer.keys));
}

/**
 * Returns the row on an answer that the student has changed since. It is saved too, so nothing is lost.
 * @param {Answer} answer
 */
export function earlierRowOf(answer) {
  return unmerged(answer, latestUnder(answer.keysOfEarlierAnswers));
}

/**
 * Returns the marking that the ledger has for an answer, on the rubric as it is in this browser.
 * @param {Answer} answer
 * @returns {State}
 */
function stateInLedger(answer) {
  const {mark, ticks, offset, comment, line, note} = answer;
  const state = {mark, ticks, offset, comment, line, note};
  if (mark === null) return state;
  if (!ticks.length) return {...state, offset: mark};
  return {...state, mark: markOf(schemeOf(questions[answer.question]), ticks, offset)};
}

/**
 * Returns what stands for an answer.
 * @param {Answer} answer
 * @returns {State}
 */
export function stateOf(answer) {
  const row = rowOf(answer);
  if (!row) return stateInLedger(answer);
  const state = {...stateInLedger(answer), comment: row.comment, line: row.line};
  if (row.mark === "") return state;
  if (row.mark === "erase") {
    const mark = answer.passes ? answer.gradersMark ?? null : null;
    return {...state, mark, ticks: [], offset: 0, note: ""};
  }
  return {...state, ...carriedOver(schemeOf(questions[answer.question]), row)};
}

/**
 * Returns whether a mark stands for this answer.
 * @param {Answer} answer
 */
export function isMarked(answer) {
  return stateOf(answer).mark !== null;
}

/**
 * Returns a row that changes nothing yet.
 * @param {Answer} answer
 * @returns {Row}
 */
function blankRow(answer) {
  const {work, comment, line} = answer;
  const empty = {mark: "", rubric: "", added: "", marker: "", at: "", saved: false};
  return {...empty, out_of: questions[answer.question].points, work, comment, line};
}

/**
 * Returns a sheet's cell `added`: the markers' own items that this row rests on, at the weights
 * of `items`, and all others that the ledger has still to hear of.
 * @param {Answer} answer
 * @param {Row} row
 * @param {Item[]} items
 */
function addedCell(answer, row, items) {
  const ticks = row.mark === "" ? answer.ticks : row.rubric.split(/[ =]/);
  const ticked = items.filter(item => ticks.includes(item.id));
  const news = unmergedItems(questions[answer.question]).filter(item => !hasId(ticked, item.id));
  return ticked.length || news.length ? JSON.stringify([...ticked, ...news]) : "";
}

/**
 * Changes some cells of an answer's row. Until `mark` is among them, the row is only a comment.
 * @param {Answer} answer
 * @param {Partial<Row>} cells
 */
export function edit(answer, cells) {
  for (const listener of beforeEachEdit) listener(answer);
  const old = rowOf(answer);
  const row = {...(old ?? blankRow(answer)), ...cells};
  // The weights in `rubric` are those of the time, from which the offset is worked out.
  const keepsItsWeights = old && row.mark !== "" && !("rubric" in cells);
  const items = keepsItsWeights ? addedIn(old) : schemeOf(questions[answer.question]).added;
  row.added = addedCell(answer, row, items);
  row.hadComment ||= Boolean(stateOf(answer).comment.trim());
  row.marker = markersName() || row.marker;
  const last = latestUnder(answer.keys);
  const version = {at: laterThan(last?.at), replaces: versionsUpTo(last), saved: false};
  remember(answer.keys[0], {...row, ...version});
}

/**
 * Returns a sheet's cell `replaces`: the versions of a row that were saved, each named by its time.
 * These alone, and the marks in its cell `work`, are what the row's next version replaces.
 * @param {Row | null} row
 */
export function versionsUpTo(row) {
  if (!row) return "";
  return [row.replaces, row.saved ? row.at : ""].filter(Boolean).join(" ");
}

/**
 * Returns the time now, or just after that of a row from a machine whose clock is ahead.
 * @param {string} time
 */
function laterThan(time = "") {
  const justAfter = (Date.parse(time) || 0) + 1;
  return new Date(Math.max(Date.now(), justAfter)).toISOString();
}

/**
 * Gives an answer the mark that these ticks and this offset come to.
 * @param {Answer} answer
 * @param {string[]} ticks
 * @param {number} offset
 */
export function give(answer, ticks, offset) {
  const scheme = schemeOf(questions[answer.question]);
  const isOnlyANumber = !ticks.length && offset;
  edit(answer, {
    mark: markOf(scheme, ticks, offset),
    out_of: scheme.points,
    rubric: isOnlyANumber ? "" : rubricCell(scheme, ticks),
  });
}

/**
 * Gives an answer this mark. The difference from the worth of the ticks becomes their offset.
 * @param {Answer} answer
 * @param {string[]} ticks
 * @param {number} number
 */
export function giveNumber(answer, ticks, number) {
  const worth = worthOf(schemeOf(questions[answer.question]), ticks);
  give(answer, ticks, rounded(number - worth));
}

/**
 * Takes an answer's mark away, and leaves its comment.
 * @param {Answer} answer
 */
export function erase(answer) {
  // A mark that never left this browser needs no erasure, which could conflict with another's mark.
  const hasLeft = answer.hasMarks || versionsUpTo(latestUnder(answer.keys));
  edit(answer, {mark: hasLeft ? "erase" : "", rubric: ""});
}

/**
 * Returns the answers that have this item of the rubric ticked.
 * @param {Question} question
 * @param {string} id
 */
export function havingTick(question, id) {
  return answersTo(question).filter(answer => stateOf(answer).ticks.includes(id));
}

/**
 * Adds an item to the rubric, or changes one that a marker has added. Rows carry the news to the
 * ledger: those of the answers that have it, or else that of this answer.
 * @param {Answer} answer
 * @param {Item} item
 */
export function defineItem(answer, item) {
  const question = questions[answer.question];
  const having = havingTick(question, item.id);
  const states = having.map(stateOf);
  rememberItems(question, [{...item, at: laterThan(item.at)}]);
  for (const [index, each] of having.entries()) {
    const {mark, ticks, offset} = states[index];
    const isOwnMark = mark !== null && (rowOf(each)?.mark ?? "") !== "";
    if (isOwnMark) give(each, ticks, offset);
    else edit(each, {});
  }
  if (!having.length) edit(answer, {});
}
