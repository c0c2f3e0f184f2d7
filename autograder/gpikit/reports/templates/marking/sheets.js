// Saving this browser's rows as a sheet for `gpikit marks`, and loading one that was saved before.

import {data, questions} from "./data.js";
import {rememberItems} from "./items.js";
import {earlierRowOf, rowOf} from "./rows.js";
import {addedIn, withPoint} from "./rubric.js";
import {recallRow, remember} from "./storage.js";

const COLUMNS = [
  "student", "question", "out_of", "mark", "comment", "rubric",
  "marker", "at", "replaces", "work", "added", "line", "assignment",
];

/**
 * Returns text that a spreadsheet will not run, as it would a cell that begins like a formula.
 * @param {string} text
 */
function asText(text) {
  return /^\s*[=+@-]/.test(text) ? `'${text}` : text;
}

/**
 * Returns the text as it was before `asText`.
 * @param {string} text
 */
function fromText(text) {
  return text.replace(/^'(?=\s*[=+@-])/, "");
}

/**
 * Returns every key under which a row on this student's answer may be kept.
 * @param {Answer} answer
 */
function allKeysOf(answer) {
  return [...answer.keys, ...answer.keysOfEarlierAnswers];
}

/** Returns each row that is not known to be merged, with its answer. */
function allRows() {
  const found = [];
  for (const answer of data.answers) {
    for (const row of [earlierRowOf(answer), rowOf(answer)]) {
      if (row) found.push({answer, row});
    }
  }
  return found;
}

/** Returns how many rows are in no sheet yet. */
export function countUnsaved() {
  return allRows().filter(({row}) => !row.saved).length;
}

/**
 * Returns a sheet's cell `comment`. An empty one would leave an earlier comment standing.
 * @param {Row} row
 */
function commentCell(row) {
  if (row.comment.trim()) return asText(row.comment);
  return row.hadComment ? "erase" : "";
}

/**
 * Returns one line of a CSV file.
 * @param {unknown[]} cells
 */
function csvLine(cells) {
  const quoted = cells.map(cell => `"${String(cell).replaceAll('"', '""')}"`);
  return `${quoted.join(",")}\r\n`;
}

/**
 * Returns the text of the sheet. Rows that name no marker get this one.
 * @param {string} marker
 */
function sheetOf(marker) {
  const lines = [csvLine(COLUMNS)];
  for (const {answer, row} of allRows()) {
    /** @type {Record<string, unknown>} */
    const cells = {
      replaces: "",
      ...row,
      student: data.students[answer.student].id,
      question: answer.question,
      comment: commentCell(row),
      marker: asText(row.marker || marker),
      assignment: data.assignment,
    };
    lines.push(csvLine(COLUMNS.map(column => cells[column])));
  }
  return lines.join("");
}

/**
 * Downloads the sheet, and notes that its rows are saved.
 * @param {string} marker
 */
export function saveSheet(marker) {
  const file = new Blob([`\ufeff${sheetOf(marker)}`], {type: "text/csv"});
  const markerInName = marker.replace(/[^\p{L}\p{N}]+/gu, "-");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = `${data.sheet}-${markerInName}.csv`;
  link.click();
  for (const {answer, row} of allRows()) {
    const key = allKeysOf(answer).find(each => recallRow(each)?.at === row.at);
    if (key) remember(key, {...row, marker: row.marker || marker, saved: true});
  }
}

/**
 * Returns the cells of a CSV file, line by line. A spreadsheet may have changed its separator.
 * @param {string} text
 */
function tableIn(text) {
  const separator = /[,;\t]/.exec(text)?.[0] ?? ",";
  const quotedCell = '"((?:[^"]|"")*)"';
  const bareCell = `([^${separator}\\r\\n]*)`;
  const endOfCell = `(${separator}|\\r\\n?|\\n|$)`;
  const cell = new RegExp(`(?:${quotedCell}|${bareCell})${endOfCell}`, "gy");
  /** @type {string[][]} */
  const table = [[]];
  for (const [, quoted, bare, end] of text.replace(/^\ufeff/, "").matchAll(cell)) {
    table[table.length - 1].push(quoted?.replaceAll('""', '"') ?? bare);
    if (end !== separator) table.push([]);
  }
  return table;
}

/**
 * Returns the lines of a sheet that are not empty, each with its cells by their titles.
 * @param {string} text
 */
function linesIn(text) {
  const [header, ...table] = tableIn(text);
  const titles = header.map(title => title.trim().toLowerCase());
  const lines = [];
  for (const cells of table) {
    if (!cells.some(Boolean)) continue;
    /** @type {SheetLine} */
    const line = {};
    for (const column of COLUMNS) line[column] = cells[titles.indexOf(column)] ?? "";
    lines.push(line);
  }
  return lines;
}

/**
 * Returns a sheet's line as the row that this browser would keep.
 * @param {SheetLine} line
 * @returns {Row}
 */
function rowFrom(line) {
  const isErased = line.comment === "erase";
  return {
    rubric: line.rubric,
    at: line.at,
    replaces: line.replaces,
    work: line.work,
    added: line.added,
    line: line.line,
    saved: true,
    hadComment: isErased,
    mark: withPoint(line.mark),
    out_of: withPoint(line.out_of),
    marker: fromText(line.marker),
    comment: isErased ? "" : fromText(line.comment).replaceAll("\r\n", "\n"),
  };
}

/**
 * Returns the key of the answer that a sheet's line is about.
 * @param {SheetLine} line
 */
function keyOf(line) {
  const [, attempt, answer] = /^w(?:\d:)?(\w*)[:.](\w+)/.exec(line.work) ?? [];
  return `${attempt}.${answer}.${line.question}`;
}

/**
 * Returns whether this has the parts of an item that a marker added.
 * @param {Item} added
 */
function isAddedItem(added) {
  const hasWords = typeof added.id === "string" && typeof added.text === "string";
  return hasWords && Number.isFinite(added.percent);
}

/**
 * Returns whether a loaded row's mark and added items can be used.
 * @param {Row} row
 */
function isSound(row) {
  try {
    const isMark = row.mark === "erase" || Number(row.mark) >= 0;
    return isMark && addedIn(row).every(isAddedItem);
  } catch {
    return false;
  }
}

/**
 * Returns whether the ledger has merged a loaded row already.
 * @param {Loaded} loaded
 */
function wasMerged({key, row}) {
  return data.answers.some(answer => answer.keys.includes(key) && answer.merged.includes(row.at));
}

/**
 * Keeps the loaded rows that are newer than this browser's, and returns how many were left out.
 * @param {Loaded[]} loaded
 */
function keepNewer(loaded) {
  let leftOut = 0;
  for (const {key, row, question} of loaded) {
    const held = recallRow(key);
    // Another marker's row never takes the place of work that is in no sheet yet.
    const heldStays = held && (held.at >= row.at || !held.saved);
    if (!heldStays) {
      remember(key, row);
      rememberItems(question, addedIn(row));
    } else if (held.at !== row.at) {
      leftOut += 1;
    }
  }
  return leftOut;
}

/**
 * Takes in the rows that are newer than what this browser has, and returns what to tell the marker.
 * @param {string} text
 */
export function loadSheet(text) {
  const lines = linesIn(text).filter(line => Date.parse(line.at) && line.work);
  if (!lines.length) return "That is no sheet which a marking page has saved. Nothing was loaded.";
  const foreign = lines.find(line => line.assignment && line.assignment !== data.assignment);
  if (foreign) {
    return `That is a sheet of ${foreign.assignment}, not of ${data.assignment}. Nothing was loaded.`;
  }

  const keysHere = new Set(data.answers.flatMap(allKeysOf));
  const loaded = [];
  for (const line of lines) {
    const key = keyOf(line);
    if (!keysHere.has(key)) continue;
    const row = rowFrom(line);
    if (!isSound(row)) return `A row for ${line.question} is damaged. Nothing was loaded.`;
    loaded.push({key, row, question: questions[line.question]});
  }

  const leftOut = keepNewer(loaded);
  const merged = loaded.filter(wasMerged).length;
  const elsewhere = lines.length - loaded.length;
  const sentences = [
    `Rows loaded: ${Math.max(0, loaded.length - leftOut - merged)}.`,
    merged ? `Merged already: ${merged}. If that was undone, run gpikit marks on the sheet again.` : "",
    leftOut ? `Left out, as this browser has newer or unsaved work on the answer: ${leftOut}.` : "",
    elsewhere ? `Not on this page, so keep that sheet: ${elsewhere}.` : "",
  ];
  return sentences.join(" ").trim();
}
