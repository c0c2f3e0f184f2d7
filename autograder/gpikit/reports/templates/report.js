const body = document.querySelector("#students tbody");
const rows = [...body.rows];
const folded = text => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

document.getElementById("search").oninput = event => {
  const words = folded(event.target.value).split(/\s+/);
  for (const row of rows) row.hidden = !words.every(word => folded(row.textContent).includes(word));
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
