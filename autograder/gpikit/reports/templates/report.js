const body = document.querySelector("#students > tbody");
const rows = [...body.rows];

// Some letters, such as ø and ł, are no letter with an accent to Unicode, but sort as one.
const collator = new Intl.Collator("en", {sensitivity: "base"});
const PLAIN = [..."abcdefghijklmnopqrstuvwxyz", "ss", "ae", "oe"];
function plainLetter(letter) {
  if (letter === "ı") return "i";
  return PLAIN.find(plain => collator.compare(plain, letter) === 0) ?? letter;
}
function folded(text) {
  const unaccented = text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  return unaccented.replace(/[^\0-\x7f]/gu, plainLetter).replace(/['’]/g, "");
}

// A name is also part of other words, and of other rows. So those count only if no name fits.
document.getElementById("search").oninput = event => {
  const words = folded(event.target.value).split(/[\s,]+/);
  const fits = text => words.every(word => folded(text).includes(word));
  const named = rows.filter(row => fits(`${row.cells[0].textContent} ${row.cells[1].textContent}`));
  const found = new Set(named.length ? named : rows.filter(row => fits(row.textContent)));
  for (const row of rows) row.hidden = !found.has(row);
};

const titles = [...document.querySelectorAll("#students th")];
titles.forEach((title, column) => title.onclick = () => {
  const sign = title.ariaSort === "ascending" ? -1 : 1;
  for (const other of titles) other.ariaSort = null;
  title.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = row => row.cells[column].textContent.trim();
  const compare = title.classList.contains("number")
    ? (a, b) => (text(a) || -1) - (text(b) || -1)
    : (a, b) => text(a).localeCompare(text(b), undefined, {numeric: true});
  body.append(...rows.sort((a, b) => sign * compare(a, b)));
});
