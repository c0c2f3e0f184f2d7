// How ticks turn into points. ledger/schemes.py does the same sums, and has the last word.
//
// Ticks are the ids of the rubric's items that a marker has ticked. An offset is what the marker
// has added to their worth by typing another number.

const data = JSON.parse(document.getElementById("data").textContent);
const questions = Object.fromEntries(data.questions.map(question => [question.id, question]));
const ROUNDING = 0.011;  // a smaller offset is not the marker's doing
// A number with at most two decimals, and perhaps a slash and what it is out of.
const TYPED_NUMBER = /^([-+]?(?:\d+[.,]?\d{0,2}|[.,]\d{1,2}))(?:\s*\/\s*([\d.,]+))?$/;

// Returns the points to two decimals.
function rounded(points) {
  return Math.round(100 * points) / 100;
}

// Returns the points, rounded and kept between 0 and `most`.
function withinRange(points, most) {
  return rounded(Math.max(0, Math.min(most, points)));
}

// Returns whether one of these items of a rubric has this id.
function hasId(items, id) {
  return items.some(item => item.id === id);
}

// Returns all that can be ticked: the instructor's items, and then those that markers have added.
function itemsOf(question) {
  return [...question.rubric, ...addedItems(question)];
}

// Returns what one item of a rubric is worth, in points.
function pointsOf(question, item) {
  return rounded(question.points * item.percent / 100);
}

// Returns whether all of the instructor's items for a written answer are ticked.
function isAllTicked(question, ticks) {
  return !question.isCode && question.rubric.every(item => ticks.includes(item.id));
}

// Returns what the ticks are worth, before any offset.
function worthOf(question, ticks) {
  let percent = 0;
  for (const item of itemsOf(question)) {
    if (ticks.includes(item.id)) percent += item.percent;
  }
  // A rubric of thirds adds up to only 99.9%.
  if (isAllTicked(question, ticks)) {
    const whole = question.rubric.reduce((sum, item) => sum + item.percent, 0);
    percent += 100 - whole;
  }
  return withinRange(question.points * percent / 100, question.points);
}

// Returns the mark that ticks and an offset come to.
function markOf(question, ticks, offset) {
  return withinRange(worthOf(question, ticks) + offset, question.points);
}

// Returns a sheet's cell `rubric`: each item that the marker sees, and what it was worth if ticked.
function rubricCell(question, ticks) {
  const pairs = [];
  for (const item of itemsOf(question)) {
    if (ticks.includes(item.id)) pairs.push(`${item.id}=${item.percent}`);
    else if (question.rubric.includes(item)) pairs.push(`${item.id}=no`);
  }
  return pairs.join(" ");
}

// Returns the items that markers added, as a row's cell `added` holds them.
function addedIn(row) {
  return JSON.parse(row.added || "[]");
}

// Returns the question as a row's marker saw it, and their ticks on its rubric.
function asSeen(question, row) {
  const points = Number(row.out_of) || question.points;
  if (!row.rubric.includes("=")) {  // it counts the items from 1, or has none
    const positions = row.rubric.split(/\D+/).map(Number);
    const ticked = question.rubric.filter((_, index) => positions.includes(index + 1));
    return {question: {...question, points}, ticks: ticked.map(item => item.id)};
  }
  const added = addedIn(row);
  const rubric = [];
  const ticks = [];
  for (const pair of row.rubric.split(" ")) {
    const [id, percent] = pair.split("=");
    if (!hasId(added, id)) rubric.push({id, percent: Number(percent) || 0});
    if (percent !== "no") ticks.push(id);
  }
  // Without an id, it does not get the items that have been added since.
  return {question: {id: "", isCode: question.isCode, points, rubric, added}, ticks};
}

// Returns whether a marker saw each item that counts today, and ticked none that is gone.
function isSameRubric(question, then) {
  const wasSeen = item => !item.percent || hasId(then.question.rubric, item.id);
  const items = itemsOf(question);
  return question.rubric.every(wasSeen) && then.ticks.every(id => hasId(items, id));
}

// Returns what a row's mark comes to on today's rubric and points.
// One that cannot be carried over is null, and has a note that says why it waits.
function carriedOver(question, row) {
  const then = asSeen(question, row);
  let offset = rounded(Number(row.mark) - worthOf(then.question, then.ticks));
  if (Math.abs(offset) < ROUNDING) offset = 0;

  // Full marks stay full marks, whatever has become of the rubric.
  const hasNoOtherTicks = then.ticks.length === then.question.rubric.length;
  const isFull = isAllTicked(then.question, then.ticks) && hasNoOtherTicks && !offset;
  const isTicked = id => then.ticks.includes(id) || (isFull && hasId(question.rubric, id));
  const ticks = itemsOf(question).map(item => item.id).filter(isTicked);

  let note = "";
  if (offset && then.question.points !== question.points) {
    note = `You gave ${row.mark} when this was out of ${then.question.points}. Mark it again.`;
  } else if (then.ticks.length && !isFull && !isSameRubric(question, then)) {
    note = `The rubric has changed since you gave ${row.mark}. Look at the ticks again.`;
  }
  const mark = note ? null : markOf(question, ticks, offset);
  return {ticks, offset, note, mark};
}

// Returns the text of a number with a decimal point in place of a comma.
function withPoint(text) {
  return text.replace(",", ".");
}

// Returns a number as people type it, or null. "3/8" is read only where the question is out of 8.
function typedNumber(text, outOf) {
  const match = TYPED_NUMBER.exec(text.trim().replace("−", "-"));
  if (!match) return null;
  const [, number, divisor] = match;
  if (divisor !== undefined && Number(withPoint(divisor)) !== outOf) return null;
  return Number(withPoint(number));
}
