// How ticks turn into points. ledger/schemes.py does the same sums, and has the last word.

const data = JSON.parse(document.getElementById("data").textContent);
const questions = Object.fromEntries(data.questions.map(question => [question.id, question]));
const ROUNDING = 0.011;

function rounded(points) {
  return Math.round(100 * points) / 100;
}

function withinRange(points, most) {
  return rounded(Math.max(0, Math.min(most, points)));
}

// All that can be ticked: the instructor's items, and then those that markers have added.
function itemsOf(question) {
  return [...question.rubric, ...addedItems(question)];
}

// What the ticks are worth, before any offset.
function worthOf(question, ticks) {
  let percent = 0;
  for (const item of itemsOf(question)) {
    if (ticks.includes(item.id)) percent += item.percent;
  }
  // A rubric of thirds adds up to only 99.9%.
  if (!question.isCode && question.rubric.every(item => ticks.includes(item.id))) {
    percent += 100 - question.rubric.reduce((sum, item) => sum + item.percent, 0);
  }
  return withinRange(question.points * percent / 100, question.points);
}

function markOf(question, ticks, offset) {
  return withinRange(worthOf(question, ticks) + offset, question.points);
}

// A sheet's cell `rubric`: each item that the marker sees, and what it was worth if ticked.
function rubricCell(question, ticks) {
  const seen = itemsOf(question).filter(item => question.rubric.includes(item) || ticks.includes(item.id));
  return seen.map(item => `${item.id}=${ticks.includes(item.id) ? item.percent : "no"}`).join(" ");
}

// The rubric as a row's marker saw it, and their ticks on it.
function asSeen(question, row) {
  const points = Number(row.out_of) || question.points;
  if (!row.rubric.includes("=")) {  // it counts the items from 1, or has none
    const positions = row.rubric.split(/\D+/).map(Number);
    const ticked = question.rubric.filter((_, index) => positions.includes(index + 1));
    return {question: {...question, points}, ticks: ticked.map(item => item.id)};
  }
  const added = JSON.parse(row.added || "[]");
  const pairs = row.rubric.split(" ").map(pair => pair.split("="));
  const own = pairs.filter(([id]) => !added.some(item => item.id === id));
  const rubric = own.map(([id, percent]) => ({id, percent: Number(percent) || 0}));
  const ticks = pairs.filter(([, percent]) => percent !== "no").map(([id]) => id);
  return {question: {id: "", isCode: question.isCode, points, rubric, added}, ticks};
}

// What a row's mark comes to on today's rubric and points. Where it cannot be carried over, it waits.
function carriedOver(question, row) {
  const then = asSeen(question, row);
  let offset = rounded(Number(row.mark) - worthOf(then.question, then.ticks));
  if (Math.abs(offset) < ROUNDING) offset = 0;
  const isAll = !question.isCode && then.question.rubric.every(item => then.ticks.includes(item.id));
  const isFull = isAll && !offset && then.ticks.length === then.question.rubric.length;
  const ids = itemsOf(question).map(item => item.id);
  const isTicked = id => then.ticks.includes(id) || (isFull && question.rubric.some(item => item.id === id));
  const ticks = ids.filter(isTicked);

  const wasSeen = item => !item.percent || then.question.rubric.some(seen => seen.id === item.id);
  const isSameRubric = question.rubric.every(wasSeen) && then.ticks.every(id => ids.includes(id));
  let note = "";
  if (offset && then.question.points !== question.points) {
    note = `You gave ${row.mark} when this was out of ${then.question.points}. Mark it again.`;
  } else if (then.ticks.length && !isFull && !isSameRubric) {
    note = `The rubric has changed since you gave ${row.mark}. Look at the ticks again.`;
  }
  return {ticks, offset, note, mark: note ? null : markOf(question, ticks, offset)};
}

// A number as people type it, or null. "3/8" is read only where the question is out of 8.
function typedNumber(text, outOf) {
  const match = /^([-+]?(?:\d+[.,]?\d{0,2}|[.,]\d{1,2}))(?:\s*\/\s*([\d.,]+))?$/.exec(text.trim().replace("−", "-"));
  if (!match) return null;
  const [number, divisor] = match.slice(1).map(part => part && Number(part.replace(",", ".")));
  return divisor === undefined || divisor === outOf ? number : null;
}
