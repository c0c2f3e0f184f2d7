// Searching and sorting the class report's table of students.

const body = /** @type {HTMLTableSectionElement} */ (document.querySelector("#students > tbody"));
const field = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const rows = [...body.rows];
const titles = [...document.querySelectorAll("#students th")];

const collator = new Intl.Collator("en", {sensitivity: "base"});
const PLAIN = [..."abcdefghijklmnopqrstuvwxyz", "ss", "ae", "oe"];

/**
 * Returns the plain letters that this one sorts as, or else the letter itself.
 * Some letters, such as ø and ł, are no letter with an accent to Unicode, but sort as one.
 * @param {string} letter
 */
function plainLetter(letter) {
  if (letter === "ı") return "i";
  return PLAIN.find(plain => collator.compare(plain, letter) === 0) ?? letter;
}

/**
 * Returns the text without what a search ignores: case, accents and apostrophes.
 * @param {string} text
 */
function folded(text) {
  const unaccented = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  return unaccented.replace(/[^\0-\x7f]/gu, plainLetter).replace(/['’]/g, "");
}

/**
 * Returns the text of a row's first two cells.
 * @param {HTMLTableRowElement} row
 */
function nameAndId(row) {
  return `${row.cells[0].textContent} ${row.cells[1].textContent}`;
}

/**
 * Hides the rows that lack one of the words that were typed.
 * @param {string} typed
 */
function search(typed) {
  const words = folded(typed).split(/[\s,]+/);
  /** @param {string} text */
  const fits = text => words.every(word => folded(text).includes(word));
  let fitting = rows.filter(row => fits(nameAndId(row)));
  // A name is also part of other words, and of other rows. So those count only if no name fits.
  if (!fitting.length) fitting = rows.filter(row => fits(row.textContent));
  const found = new Set(fitting);
  for (const row of rows) row.hidden = !found.has(row);
}

/**
 * Orders two cells of numbers. An empty one comes before zero.
 * @param {string} one
 * @param {string} other
 */
function compareNumbers(one, other) {
  return Number(one || -1) - Number(other || -1);
}

/**
 * Orders two cells of words, with "9" before "10".
 * @param {string} one
 * @param {string} other
 */
function compareWords(one, other) {
  return one.localeCompare(other, undefined, {numeric: true});
}

/**
 * Sorts the rows by a column, and the other way round if they are in that order already.
 * @param {number} column
 */
function sortBy(column) {
  const title = titles[column];
  const sign = title.ariaSort === "ascending" ? -1 : 1;
  for (const other of titles) other.ariaSort = null;
  title.ariaSort = sign > 0 ? "ascending" : "descending";

  const compare = title.classList.contains("number") ? compareNumbers : compareWords;
  /** @param {HTMLTableRowElement} row */
  const textOf = row => row.cells[column].textContent.trim();
  rows.sort((one, other) => sign * compare(textOf(one), textOf(other)));
  body.append(...rows);
}

field.oninput = () => search(field.value);
for (const [column, title] of titles.entries()) {
  title.addEventListener("click", () => sortBy(column));
}
