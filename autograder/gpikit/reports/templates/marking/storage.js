// What this browser holds. Each row has a key of its own, so that two tabs cannot overwrite each
// other's work.

import {data} from "./data.js";
import {warn} from "./elements.js";

export const memory = new Map();  // what has been read or written. It also serves if there is no storage.

/**
 * Returns the key in localStorage, which pages of other courses and assignments share.
 * @param {string} key
 */
function storageKey(key) {
  return `gpikit ${data.course} ${key}`;
}

/**
 * Returns the value that is kept under this key, or null.
 * @param {string} key
 */
export function recall(key) {
  if (!memory.has(key)) {
    try {
      memory.set(key, JSON.parse(localStorage.getItem(storageKey(key)) ?? "null"));
    } catch {
      memory.set(key, null);
    }
  }
  return memory.get(key);
}

/**
 * Keeps a value under this key, and warns if it will not outlast the page.
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  memory.set(key, value);
  try {
    localStorage.setItem(storageKey(key), JSON.stringify(value));
  } catch {
    warn("This browser does not keep your work over a reload. Save the sheet often.");
  }
}

/**
 * Returns the row that is kept under this key, or null.
 * @param {string} key
 * @returns {Row | null}
 */
export function recallRow(key) {
  const kept = recall(key);
  return kept?.token ? fromEarlierForm(kept) : kept;
}

/**
 * Returns the row for what a page of gpikit 0.2.0 kept.
 * @param {any} kept
 * @returns {Row}
 */
function fromEarlierForm(kept) {
  const noMark = kept.hadMark ? "erase" : "";
  return {
    comment: kept.comment,
    at: kept.at,
    saved: kept.saved,
    rubric: kept.items.join(" "),
    work: kept.token,
    marker: kept.by,
    mark: kept.mark ?? noMark,
    out_of: "",
    added: "",
    line: "",
  };
}

/**
 * Returns the newest of the rows under these keys, or null.
 * @param {string[]} keys
 */
export function latestUnder(keys) {
  let latest = null;
  for (const row of keys.map(recallRow)) {
    if (row && (!latest || row.at > latest.at)) latest = row;
  }
  return latest;
}
