// How ticks turn into points. ledger/marks/schemes.py has the last word, and the tests hold both
// against one table.
//
// Ticks are the ids of the items that a marker has ticked. An offset is what the marker has added
// to their worth by typing another number.

const TYPED = "typed-";  // begins the id of an item that stands for a number, as in rubric.py
const ROUNDING = 0.011;  // a smaller offset is not the marker's doing
// A number with at most two decimals, and perhaps a slash and what it is out of.
const TYPED_NUMBER = /^([-+]?(?:\d+[.,]?\d{0,2}|[.,]\d{1,2}))(?:\s*\/\s*([\d.,]+))?$/;

/**
 * Returns the points to two decimals. A half goes the way that Python's `round` takes it.
 * @param {number} points
 */
export function rounded(points) {
  const isExactlyAHalf = Math.abs(points * 8) % 2 === 1;  // such as 0.125, which goes to the even
  return isExactlyAHalf ? 2 * Math.round(50 * points) / 100 : Number(points.toFixed(2)) + 0;
}

/**
 * Returns the points, rounded and kept between 0 and `most`.
 * @param {number} points
 * @param {number} most
 */
function withinRange(points, most) {
  return rounded(Math.max(0, Math.min(most, points)));
}

/**
 * Returns whether one of these items has this id.
 * @param {Item[]} items
 * @param {string} id
 */
export function hasId(items, id) {
  return items.some(item => item.id === id);
}

/**
 * Returns all that can be ticked: the instructor's items, and then those that markers have added.
 * @param {Scheme} scheme
 */
export function itemsOf(scheme) {
  return [...scheme.rubric, ...scheme.added];
}

/**
 * Returns what one item is worth, in points.
 * @param {Scheme} scheme
 * @param {Item} item
 */
export function pointsOf(scheme, item) {
  return rounded(scheme.points * item.percent / 100);
}

/**
 * Returns whether all of the instructor's items for a written answer are ticked.
 * @param {Scheme} scheme
 * @param {string[]} ticks
 */
function isAllTicked(scheme, ticks) {
  return !scheme.isCode && scheme.rubric.every(item => ticks.includes(item.id));
}

/**
 * Returns what the ticks are worth, before any offset.
 * @param {Scheme} scheme
 * @param {string[]} ticks
 */
export function worthOf(scheme, ticks) {
  let percent = 0;
  for (const item of itemsOf(scheme)) {
    if (ticks.includes(item.id)) percent += item.percent;
  }
  // A rubric of thirds adds up to only 99.9%.
  if (isAllTicked(scheme, ticks)) {
    const whole = scheme.rubric.reduce((sum, item) => sum + item.percent, 0);
    percent += 100 - whole;
  }
  return withinRange(scheme.points * percent / 100, scheme.points);
}

/**
 * Returns the mark that ticks and an offset come to.
 * @param {Scheme} scheme
 * @param {string[]} ticks
 * @param {number} offset
 */
export function markOf(scheme, ticks, offset) {
  return withinRange(worthOf(scheme, ticks) + offset, scheme.points);
}

/**
 * Returns a sheet's cell `rubric`: each item that the marker sees, and what it was worth if ticked.
 * @param {Scheme} scheme
 * @param {string[]} ticks
 */
export function rubricCell(scheme, ticks) {
  const pairs = [];
  for (const item of itemsOf(scheme)) {
    if (ticks.includes(item.id)) pairs.push(`${item.id}=${item.percent}`);
    else if (scheme.rubric.includes(item)) pairs.push(`${item.id}=no`);
  }
  return pairs.join(" ");
}

/**
 * Returns the items that markers added, as a row's cell `added` holds them.
 * @param {Row} row
 * @returns {Item[]}
 */
export function addedIn(row) {
  return JSON.parse(row.added || "[]");
}

/**
 * Returns the scheme as a row's marker saw it, and their ticks on it.
 * @param {Scheme} scheme
 * @param {Row} row
 * @returns {{scheme: Scheme, ticks: string[]}}
 */
function asSeen(scheme, row) {
  const points = Number(row.out_of) || scheme.points;
  if (!row.rubric.includes("=")) {  // it counts the items from 1, or has none
    const positions = row.rubric.split(/\D+/).map(Number);
    const ticked = scheme.rubric.filter((_, index) => positions.includes(index + 1));
    return {scheme: {...scheme, points}, ticks: ticked.map(item => item.id)};
  }
  const added = addedIn(row);
  const rubric = [];
  const ticks = [];
  for (const pair of row.rubric.split(" ")) {
    const [id, percent] = pair.split("=");
    if (!hasId(added, id)) rubric.push({id, percent: Number(percent) || 0, text: ""});
    if (percent !== "no") ticks.push(id);
  }
  return {scheme: {isCode: scheme.isCode, points, rubric, added}, ticks};
}

/**
 * Returns what a row's mark comes to on today's rubric and points.
 * One that cannot be carried over is null, and has a note that says why it waits.
 * @param {Scheme} scheme
 * @param {Row} row
 */
export function carriedOver(scheme, row) {
  const then = asSeen(scheme, row);
  let offset = rounded(Number(row.mark) - worthOf(then.scheme, then.ticks));
  if (Math.abs(offset) < ROUNDING) offset = 0;

  // Full marks stay full marks, whatever has become of the rubric.
  const hasNoOtherTicks = then.ticks.length === then.scheme.rubric.length;
  const isFull = isAllTicked(then.scheme, then.ticks) && hasNoOtherTicks && !offset;
  const ids = itemsOf(scheme).map(item => item.id);
  const ticks = ids.filter(id => then.ticks.includes(id) || (isFull && hasId(scheme.rubric, id)));
  const sawAll = scheme.rubric.every(item => !item.percent || hasId(then.scheme.rubric, item.id));
  const isSameRubric = sawAll && then.ticks.every(id => ids.includes(id));

  let note = "";
  if ((offset || then.ticks.some(isTyped)) && then.scheme.points !== scheme.points) {
    note = `You gave ${row.mark} when this was out of ${then.scheme.points}. Mark it again.`;
  } else if (then.ticks.length && !isFull && !isSameRubric) {
    note = `The rubric has changed since you gave ${row.mark}. Look at the ticks again.`;
  }
  const mark = note ? null : markOf(scheme, ticks, offset);
  return {ticks, offset, note, mark};
}

/**
 * Returns the list without this text if it has it, and else with it.
 * @param {string[]} list
 * @param {string} text
 */
export function toggled(list, text) {
  if (list.includes(text)) return list.filter(other => other !== text);
  return [...list, text];
}

/**
 * Returns an item that stands for a typed mark, so that markers' own items can count from there.
 * @param {Scheme} scheme
 * @param {number} points
 * @returns {Item}
 */
export function typedItem(scheme, points) {
  const percent = Number((100 * points / scheme.points).toFixed(4));
  return {id: TYPED + `${percent}`.replace(".", "_"), percent, text: "For the answer as a whole"};
}

/**
 * Returns whether an item stands for a typed mark. It has no key.
 * @param {string} id
 */
export function isTyped(id) {
  return id.startsWith(TYPED);
}

/**
 * Returns the ticks and the offset once an item is toggled, or null if that leaves no mark.
 * @param {Scheme} scheme
 * @param {State} state
 * @param {Item} item
 * @param {boolean} marksDown
 */
export function afterToggling(scheme, state, item, marksDown) {
  const isAdded = !hasId(scheme.rubric, item.id);
  if (state.mark === null && !state.ticks.length && (marksDown || item.percent < 0)) {
    return {ticks: toggled(scheme.rubric.map(each => each.id), item.id), offset: 0};
  }
  if (state.mark && !state.ticks.length && isAdded) {
    return {ticks: [typedItem(scheme, state.mark).id, item.id], offset: 0};
  }
  // The instructor's items take the place of a number that was typed before any tick.
  const ticks = toggled(state.ticks, item.id).filter(id => isAdded || !isTyped(id));
  return ticks.length ? {ticks, offset: state.ticks.length ? state.offset : 0} : null;
}

/**
 * Returns the text of a number with a decimal point in place of a comma.
 * @param {string} text
 */
export function withPoint(text) {
  return text.replace(",", ".");
}

/**
 * Returns a number as people type it, or null. "3/8" is read only where the question is out of 8.
 * @param {string} text
 * @param {number} most
 */
export function typedNumber(text, most) {
  const match = TYPED_NUMBER.exec(text.trim().replace("−", "-"));
  if (!match) return null;
  const [, number, divisor] = match;
  if (divisor !== undefined && Number(withPoint(divisor)) !== most) return null;
  return Number(withPoint(number));
}
