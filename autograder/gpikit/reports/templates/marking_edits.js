// Reading and changing what a marker has made of each answer.
//
// An `item` is one of data.items: a student's work on one question, with the marking that the
// ledger has for it. What a marker changes is kept as the `row` of a sheet that it will be saved as.

// Returns the row, unless the ledger has merged it. Then it is no longer this browser's to say.
function unmerged(item, row) {
  if (!row || item.merged.includes(row.at)) return null;
  return row;
}

// Returns the row on this answer, in whichever of the student's attempts it was marked.
function rowOf(item) {
  return unmerged(item, latestUnder(item.keys));
}

// Returns the row on an answer that the student has changed since. It is saved too, so nothing is lost.
function earlierRowOf(item) {
  return unmerged(item, latestUnder(item.keysOfEarlierAnswers));
}

// Returns the newest version of each item that markers have added to a question's rubric.
function addedItems(question) {
  const latest = new Map();
  for (const added of [...question.added, ...recallItems(question)]) {
    const known = latest.get(added.id);
    if (!known || added.at > known.at) latest.set(added.id, added);
  }
  const own = [...latest.values()].filter(added => !hasId(question.rubric, added.id));
  return own.sort((one, other) => one.id < other.id ? -1 : 1);
}

// Returns the marking that the ledger has for an answer, on the rubric as it is in this browser.
function stateInLedger(item) {
  const {mark, ticks, offset, comment, line, note} = item;
  const state = {mark, ticks, offset, comment, line, note};
  if (mark === null) return state;
  if (ticks.length) return {...state, mark: markOf(questions[item.question], ticks, offset)};
  return {...state, offset: mark};
}

// Returns the mark, ticks, offset, comment, line and note that stand for an answer.
function stateOf(item) {
  const row = rowOf(item);
  if (!row) return stateInLedger(item);
  const state = {...stateInLedger(item), comment: row.comment, line: row.line};
  if (row.mark === "") return state;
  if (row.mark === "erase") {
    const mark = item.passes ? item.gradersMark : null;
    return {...state, mark, ticks: [], offset: 0, note: ""};
  }
  return {...state, ...carriedOver(questions[item.question], row)};
}

// Returns whether a mark stands for this answer.
function isMarked(item) {
  return stateOf(item).mark !== null;
}

// Returns a row that changes nothing yet.
function blankRow(item) {
  return {
    mark: "",
    out_of: questions[item.question].points,
    rubric: "",
    work: item.work,
    marker: "",
    comment: item.comment,
    line: item.line,
  };
}

// Returns a sheet's cell `added`: those of the markers' own items that this row rests on.
function addedCell(item, row) {
  const ticks = row.mark === "" ? item.ticks : row.rubric.split(/[ =]/);
  const ticked = addedItems(questions[item.question]).filter(added => ticks.includes(added.id));
  return ticked.length ? JSON.stringify(ticked) : "";
}

// Changes some cells of an answer's row. Until `mark` is among them, the row is only a comment.
function edit(item, cells) {
  const old = rowOf(item);
  const row = {...(old ?? blankRow(item)), ...cells};
  // The weights in `rubric` are those of the time, from which the offset is worked out.
  // So `added` stays as it is for as long as they do.
  const keepsItsWeights = old && row.mark !== "" && !("rubric" in cells);
  if (!keepsItsWeights) row.added = addedCell(item, row);
  row.hadComment ||= Boolean(stateOf(item).comment.trim());
  row.marker = markersName() || row.marker;
  const last = latestUnder(item.keys);
  remember(item.keys[0], {...row, at: laterThan(last?.at), replaces: versionsUpTo(last), saved: false});
}

// Returns a sheet's cell `replaces`: the versions of a row that were saved, each named by its time.
// These alone, and the marks in its cell `work`, are what the row's next version replaces.
function versionsUpTo(row) {
  if (!row) return "";
  return [row.replaces, row.saved ? row.at : ""].filter(Boolean).join(" ");
}

// Returns the time now, or just after that of a row from a machine whose clock is ahead.
function laterThan(time) {
  const justAfter = (Date.parse(time) || 0) + 1;
  return new Date(Math.max(Date.now(), justAfter)).toISOString();
}

// Gives an answer the mark that these ticks and this offset come to.
function give(item, ticks, offset) {
  const question = questions[item.question];
  const isOnlyANumber = !ticks.length && offset;
  edit(item, {
    mark: markOf(question, ticks, offset),
    out_of: question.points,
    rubric: isOnlyANumber ? "" : rubricCell(question, ticks),
  });
}

// Gives an answer this mark. Its ticks stay, and the difference becomes their offset.
function giveNumber(item, number) {
  const {ticks} = stateOf(item);
  const worth = worthOf(questions[item.question], ticks);
  give(item, ticks, rounded(number - worth));
}

// Takes an answer's mark away, and leaves its comment.
function erase(item) {
  edit(item, {mark: "erase", rubric: ""});
}

// Returns all the answers to a question.
function answersTo(question) {
  return data.items.filter(item => item.question === question.id);
}

// Returns the lines of an answer's comment. Each can be used again on another answer.
function commentLines(item) {
  return stateOf(item).comment.split("\n").filter(line => line.trim());
}

// Returns the comments used on a question. Each keeps its place, and so its key, once it has one.
function commentsOn(question) {
  const known = new Set(recall(`comments ${question.id}`) ?? []);
  const sizeBefore = known.size;
  for (const item of answersTo(question)) {
    for (const line of commentLines(item)) known.add(line);
  }
  if (known.size > sizeBefore) remember(`comments ${question.id}`, [...known]);
  return [...known];
}

// Returns the answers whose comment has this line.
function havingComment(question, text) {
  return answersTo(question).filter(item => commentLines(item).includes(text));
}

// Returns the answers that have this item of the rubric ticked.
function havingTick(question, id) {
  return answersTo(question).filter(item => stateOf(item).ticks.includes(id));
}

// Returns the lines with one of them replaced, and with none that is empty or repeated.
function reworded(lines, old, text) {
  const replaced = lines.map(line => line === old ? text : line);
  return [...new Set(replaced)].filter(Boolean);
}

// Changes a comment on every answer that has it. With no new text, it is removed.
function rewordComment(question, old, text) {
  remember(`comments ${question.id}`, reworded(commentsOn(question), old, text));
  for (const item of havingComment(question, old)) {
    edit(item, {comment: reworded(commentLines(item), old, text).join("\n")});
  }
}

// Returns an id for an added item, which sorts by time and which no other marker will choose.
function newItemId() {
  const time = Date.now().toString(36);
  const random = Math.random().toString(36).slice(2, 6);
  return `x${time}${random}`;
}

// Adds an item to the rubric, or changes one that a marker has added, and returns its id.
// The rows of the answers that have it carry the news to the ledger.
function defineItem(question, old, percent, text) {
  const id = old?.id ?? newItemId();
  const statesBefore = havingTick(question, id).map(item => [item, stateOf(item)]);
  rememberItems(question, [{id, percent, text, at: laterThan(old?.at)}]);
  for (const [item, {mark, ticks, offset}] of statesBefore) {
    const row = rowOf(item);
    const isOwnMark = mark !== null && row && row.mark !== "";
    if (isOwnMark) give(item, ticks, offset);
    else edit(item, {});
  }
  return id;
}
