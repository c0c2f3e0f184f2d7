// Saving the edits as a sheet for `gpikit marks`, and loading one that was saved before.

const COLUMNS = [
  "student", "question", "out_of", "mark", "comment", "rubric", "marker", "at", "work", "added", "line", "assignment",
];

// A spreadsheet would run a cell that begins like a formula.
function asText(text) {
  return /^\s*[=+@-]/.test(text) ? `'${text}` : text;
}

function fromText(text) {
  return text.replace(/^'(?=\s*[=+@-])/, "");
}

// Each edit that is not known to be merged, with its answer.
function allEdits() {
  const found = [];
  for (const item of data.items) {
    if (earlierEditOf(item)) found.push({item, row: earlierEditOf(item)});
    if (editOf(item)) found.push({item, row: editOf(item)});
  }
  return found;
}

function sheetOf(marker) {
  const rows = [COLUMNS];
  for (const {item, row} of allEdits()) {
    const cells = {
      ...row,
      student: data.students[item.student].id,
      question: item.question,
      comment: row.comment.trim() ? asText(row.comment) : row.hadComment ? "erase" : "",
      marker: asText(row.marker || marker),
      assignment: data.assignment,
    };
    rows.push(COLUMNS.map(column => cells[column]));
  }
  const quoted = cell => `"${String(cell).replaceAll('"', '""')}"`;
  return rows.map(row => `${row.map(quoted).join(",")}\r\n`).join("");
}

function saveSheet(marker) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`\ufeff${sheetOf(marker)}`], {type: "text/csv"}));
  link.download = `${data.sheet}-${marker.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
  for (const {item, row} of allEdits()) {
    const key = [...item.keys, ...item.keysOfEarlierAnswers].find(each => recallEdit(each)?.at === row.at);
    remember(key, {...row, marker: row.marker || marker, saved: true});
  }
}

// The rows of a sheet, by the titles of its columns. A spreadsheet may have saved it again.
function rowsIn(text) {
  const separator = /[,;\t]/.exec(text)?.[0] ?? ",";
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\\r\\n]*))(${separator}|\\r\\n?|\\n|$)`, "gy");
  const table = [[]];
  for (const [, quoted, bare, end] of text.replace(/^\ufeff/, "").matchAll(cell)) {
    table.at(-1).push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== separator) table.push([]);
  }
  const titles = table[0].map(title => title.trim().toLowerCase());
  const named = cells => Object.fromEntries(COLUMNS.map(column => [column, cells[titles.indexOf(column)] ?? ""]));
  return table.slice(1).filter(cells => cells.some(Boolean)).map(named);
}

function editFrom(row) {
  const number = text => text.replace(",", ".");
  const {rubric, at, work, added, line} = row;
  const isErased = row.comment === "erase";
  return {
    rubric, at, work, added, line, saved: true, hadComment: isErased,
    mark: number(row.mark), out_of: number(row.out_of), marker: fromText(row.marker),
    comment: isErased ? "" : fromText(row.comment).replaceAll("\r\n", "\n"),
  };
}

// Takes in the rows that are newer than what this browser has, and returns what to tell the marker.
function loadSheet(text) {
  const rows = rowsIn(text).filter(row => Date.parse(row.at) && row.work);
  if (!rows.length) return "That is no sheet which a marking page has saved. Nothing was loaded.";
  const other = rows.find(row => row.assignment && row.assignment !== data.assignment);
  if (other) return `That is a sheet of ${other.assignment}, not of ${data.assignment}. Nothing was loaded.`;
  const known = new Set(data.items.flatMap(item => [...item.keys, ...item.keysOfEarlierAnswers]));
  const found = [];
  for (const row of rows) {
    const [, attempt, answer] = /^w(?:3:)?(\w*)[:.](\w+)/.exec(row.work) ?? [];
    const key = `${attempt}.${answer}.${row.question}`, loaded = editFrom(row);
    if (!known.has(key)) continue;
    if (!isSound(loaded)) return `A row for ${row.question} is damaged. Nothing was loaded.`;
    found.push({key, loaded, question: questions[row.question]});
  }
  let replaced = 0;
  for (const {key, loaded, question} of found) {
    const held = recallEdit(key);
    // Another marker's row never takes the place of work that is in no sheet yet.
    if (held && (held.at >= loaded.at || !held.saved)) {
      replaced += held.at !== loaded.at;
    } else {
      remember(key, loaded);
      rememberItems(question, JSON.parse(loaded.added || "[]"));
    }
  }
  const wasMerged = ({key, loaded}) => data.items.some(item => item.keys.includes(key) && item.merged.includes(loaded.at));
  const merged = found.filter(wasMerged).length;
  return [
    `Rows loaded: ${Math.max(0, found.length - replaced - merged)}.`,
    merged ? `Merged already: ${merged}. If that was undone, run gpikit marks on the sheet again.` : "",
    replaced ? `Left out, as this browser has newer or unsaved work on the answer: ${replaced}.` : "",
    rows.length > found.length ? `Not on this page, so keep that sheet: ${rows.length - found.length}.` : "",
  ].join(" ").trim();
}

function isSound(row) {
  try {
    const isItem = item => typeof item.id === "string" && typeof item.text === "string" && Number.isFinite(item.percent);
    return JSON.parse(row.added || "[]").every(isItem) && (row.mark === "erase" || Number(row.mark) >= 0);
  } catch {
    return false;
  }
}
