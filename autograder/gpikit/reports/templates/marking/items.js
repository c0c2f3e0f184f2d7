// The items that markers add to a rubric.

import {hasId, isTyped, itemsOf} from "./rubric.js";
import {recall, remember} from "./storage.js";

/**
 * Returns the items that were added to a question's rubric in this browser, in every version.
 * @param {Question} question
 * @returns {Item[]}
 */
function recallItems(question) {
  return recall(`items ${question.id}`) ?? [];
}

/**
 * Keeps these added items too.
 * @param {Question} question
 * @param {Item[]} items
 */
export function rememberItems(question, items) {
  remember(`items ${question.id}`, [...recallItems(question), ...items]);
}

/**
 * Returns the question's scheme with the newest version of each added item, in this marker's order.
 * @param {Question} question
 * @returns {Scheme}
 */
export function schemeOf(question) {
  /** @type {Map<string, Item>} */
  const latest = new Map();
  for (const item of [...question.added, ...recallItems(question)]) {
    const known = latest.get(item.id);
    if (!known || (item.at ?? "") > (known.at ?? "")) latest.set(item.id, item);
  }
  const ids = new Set([...recall(`order ${question.id}`) ?? [], ...[...latest.keys()].sort()]);
  const added = [...ids].flatMap(id => latest.get(id) ?? []);
  return {...question, added: added.filter(item => !hasId(question.rubric, item.id))};
}

/**
 * Returns the items that are on the screen, in the order of their keys.
 * @param {Question} question
 */
export function shownItems(question) {
  return itemsOf(schemeOf(question)).filter(item => item.text && !isTyped(item.id));
}

/**
 * Returns the added items whose newest version the ledger does not have yet.
 * @param {Question} question
 */
export function unmergedItems(question) {
  return schemeOf(question).added.filter(item => !question.added.includes(item));
}

/**
 * Puts an added item before the added one above it. That changes only this browser's keys.
 * @param {Question} question
 * @param {Item} item
 */
export function moveUp(question, item) {
  const ids = shownItems(question).slice(question.rubric.length).map(each => each.id);
  const index = ids.indexOf(item.id);
  if (index > 0) ids.splice(index - 1, 2, ids[index], ids[index - 1]);
  remember(`order ${question.id}`, ids);
}

/** Returns an id for an added item, which sorts by time and which no other marker will choose. */
export function newItemId() {
  const time = Date.now().toString(36);
  const random = Math.random().toString(36).slice(2, 6);
  return `x${time}${random}`;
}
