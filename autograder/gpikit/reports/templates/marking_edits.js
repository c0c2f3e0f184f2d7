// What this browser holds. An edit is the row of a sheet that it will be saved as.

// Each edit has a key of its own, so that two tabs cannot overwrite each other's work.
const memory = new Map();

function recall(key) {
  if (!memory.has(key)) {
    try {
      memory.set(key, JSON.parse(localStorage.getItem(`gpikit ${data.course} ${key}`)));
    } catch {
      memory.set(key, null);
    }
  }
  return memory.get(key);
}

function remember(key, value) {
  memory.set(key, value);
  try {
    localStorage.setItem(`gpikit ${data.course} ${key}`, JSON.stringify(value));
  } catch {
    warn("This browser does not keep your work over a reload. Save the sheet often.");
  }
}

// The pages of gpikit 0.2.0 kept an edit in another form.
function recallEdit(key) {
  const kept = recall(key);
  if (!kept?.token) return kept;
  const {mark, comment, items, token, by, at, saved, hadMark} = kept;
  const row = {comment, at, saved, rubric: items.join(" "), work: token, marker: by};
  return {...row, mark: mark ?? (hadMark ? "erase" : ""), out_of: "", added: "", line: ""};
}

function latestUnder(keys) {
  let latest = null;
  for (const edit of keys.map(recallEdit)) {
    if (edit && (!latest || edit.at > latest.at)) latest = edit;
  }
  return latest;
}

// An edit that the ledger has merged is no longer this browser's to say.
function unmerged(item, edit) {
  return edit && !item.merged.includes(edit.at) ? edit : null;
}

// The edit of this answer, in whichever of the student's attempts it was marked.
function editOf(item) {
  return unmerged(item, latestUnder(item.keys));
}

// The edit of an answer that the student has changed since. It is saved too, so nothing is lost.
function earlierEditOf(item) {
  return unmerged(item, latestUnder(item.keysOfEarlierAnswers));
}

function addedItems(question) {
  const latest = new Map();
  for (const item of [...question.added, ...recall(`items ${question.id}`) ?? []]) {
    if (!latest.has(item.id) || item.at > latest.get(item.id).at) latest.set(item.id, item);
  }
  const own = [...latest.values()].filter(item => !question.rubric.some(other => other.id === item.id));
  return own.sort((one, other) => one.id < other.id ? -1 : 1);
}

function rememberItems(question, items) {
  remember(`items ${question.id}`, [...recall(`items ${question.id}`) ?? [], ...items]);
}

// The mark, ticks, offset, comment, line and note that stand for an answer.
function stateOf(item) {
  const question = questions[item.question], edit = editOf(item);
  const {mark, ticks, offset, comment, line, note} = item;
  const state = {mark, ticks, offset, comment, line, note};
  if (mark !== null) {
    if (ticks.length) state.mark = markOf(question, ticks, offset);
    else state.offset = mark;
  }
  if (!edit) return state;
  Object.assign(state, {comment: edit.comment, line: edit.line});
  if (edit.mark === "erase") return {...state, mark: item.passes ? item.gradersMark : null, ticks: [], offset: 0, note: ""};
  return edit.mark === "" ? state : {...state, ...carriedOver(question, edit)};
}

function isMarked(item) {
  return stateOf(item).mark !== null;
}

// Changes some cells of an answer's row. Until `mark` is among them, the row is only a comment.
function edit(item, cells) {
  const question = questions[item.question];
  const blank = {mark: "", out_of: question.points, rubric: "", work: item.work, marker: ""};
  const row = {...(editOf(item) ?? {...blank, comment: item.comment, line: item.line}), ...cells};
  const ticks = row.mark === "" ? item.ticks : row.rubric.split(/[ =]/);
  const added = addedItems(question).filter(each => ticks.includes(each.id));
  // The weights in `rubric` are those of the time, from which the offset is worked out.
  if (!editOf(item) || "rubric" in cells || row.mark === "") row.added = added.length ? JSON.stringify(added) : "";
  row.hadComment ||= Boolean(stateOf(item).comment.trim());
  row.marker = document.getElementById("marker").value.trim() || row.marker;
  remember(item.keys[0], {...row, at: laterThan(latestUnder(item.keys)?.at), saved: false});
}

// The time now, or just after an edit from a machine whose clock is ahead.
function laterThan(time) {
  return new Date(Math.max(Date.now(), (Date.parse(time) || 0) + 1)).toISOString();
}

function give(item, ticks, offset) {
  const question = questions[item.question];
  const isOnlyANumber = !ticks.length && offset;
  edit(item, {
    mark: markOf(question, ticks, offset),
    out_of: question.points,
    rubric: isOnlyANumber ? "" : rubricCell(question, ticks),
  });
}

function giveNumber(item, number) {
  const {ticks} = stateOf(item);
  give(item, ticks, rounded(number - worthOf(questions[item.question], ticks)));
}

function linesOf(comment) {
  return comment.split("\n").filter(line => line.trim());
}

// The comments used on a question. Each keeps its place, and so its key, once it has one.
function commentsOn(question) {
  const known = new Set(recall(`comments ${question.id}`) ?? []), before = known.size;
  for (const item of data.items) {
    if (item.question !== question.id) continue;
    for (const line of linesOf(stateOf(item).comment)) known.add(line);
  }
  if (known.size > before) remember(`comments ${question.id}`, [...known]);
  return [...known];
}

function havingComment(question, text) {
  return data.items.filter(item => item.question === question.id && linesOf(stateOf(item).comment).includes(text));
}

function havingTick(question, id) {
  return data.items.filter(item => item.question === question.id && stateOf(item).ticks.includes(id));
}

// With no new text, the comment is removed everywhere.
function rewordComment(question, old, text) {
  const reworded = lines => [...new Set(lines.map(line => line === old ? text : line))].filter(Boolean);
  remember(`comments ${question.id}`, reworded(commentsOn(question)));
  for (const item of havingComment(question, old)) {
    edit(item, {comment: reworded(linesOf(stateOf(item).comment)).join("\n")});
  }
}

// Adds an item, or changes one that a marker has added. The answers that have it carry the news.
function defineItem(question, old, percent, text) {
  const id = old?.id ?? `x${Date.now().toString(36)}${Math.random().toString(36).slice(2, 6)}`;
  const having = havingTick(question, id).map(item => [item, stateOf(item)]);
  rememberItems(question, [{id, percent, text, at: laterThan(old?.at)}]);
  for (const [item, {mark, ticks, offset}] of having) {
    const isOwnMark = mark !== null && editOf(item) && editOf(item).mark !== "";
    if (isOwnMark) give(item, ticks, offset);
    else edit(item, {});
  }
  return id;
}
