const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const questions = Object.fromEntries(data.questions.map(question => [question.id, question]));
const MOST_REUSED = 9;

// Each answer's edit has a key of its own, so that two tabs cannot overwrite each other's work.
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
function warn(text) {
  $("trouble").textContent = text;
  $("trouble").hidden = !text;
}

// An edit that the ledger has merged is no longer this browser's to say.
function editOf(item) {
  const edit = recall(item.key);
  return edit && !item.merged.includes(edit.at) ? edit : null;
}
const stateOf = item => editOf(item) ?? item;
const isMarked = item => stateOf(item).mark !== null;
const unsaved = () => data.items.filter(item => editOf(item) && !editOf(item).saved);
const blanks = () => data.items.filter(item => !item.html && !item.note && !isMarked(item));

function change(item, changes) {
  const {mark, comment, items, token, by} = stateOf(item);
  const at = new Date().toISOString();
  const marker = $("marker").value.trim() || by || "";
  remember(item.key, {mark, comment, items, token, ...changes, by: marker, at, saved: false});
}

const last = data.items.findIndex(item => item.key === recall("place"));
let place = Math.max(0, last >= 0 ? last : data.items.findIndex(item => !isMarked(item)));
let showsSource = false;
let shownQuestion = null;
const current = () => data.items[place];

function fill(element, markup) {
  element.innerHTML = markup;  // cleaned by the kit, and the page's policy lets nothing in it run
  typeset(element);
}
function button(parts, action) {
  const element = document.createElement("button");
  for (const [tag, text] of parts) element.appendChild(document.createElement(tag)).textContent = text;
  element.onclick = action;
  return element;
}
const share = (question, percent) => Math.round(question.points * percent) / 100;

function showQuestion(question) {
  shownQuestion = question;
  $("question").value = question.id;
  $("mark").max = question.points;
  $("out-of").textContent = `of ${question.points}`;
  fill($("prompt"), question.prompt);
  $("rubric").replaceChildren(...question.rubric.map(([percent, markup], index) => {
    const parts = [["kbd", index + 1], ["div", ""], ["b", share(question, percent)]];
    const element = button(parts, () => toggle(index + 1));
    element.children[1].innerHTML = markup;
    return element;
  }));
  typeset($("rubric"));
}

function showAnswer() {
  const item = current(), student = data.students[item.student];
  if (questions[item.question] !== shownQuestion) showQuestion(questions[item.question]);
  const named = $("names").checked ? `: ${student.name} ${student.id}` : "";
  $("who").textContent = `Answer ${item.student + 1} of ${data.students.length}${named}`;
  fill($("model"), item.model + shownQuestion.model);
  $("note").textContent = item.note;
  $("note").hidden = !item.note;
  $("source").setAttribute("aria-pressed", showsSource);
  fill($("answer"), showsSource ? "<pre></pre>" : item.html || "<p class=bad>No answer was found.</p>");
  if (showsSource) $("answer").firstChild.textContent = item.source;
  remember("place", item.key);
  showMark();
}

function earlierComments() {
  const counts = new Map();
  for (const item of data.items.filter(item => item.question === shownQuestion.id)) {
    for (const line of stateOf(item).comment.split("\n").filter(line => line.trim())) {
      counts.set(line, (counts.get(line) ?? 0) + 1);
    }
  }
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
}

function showMark() {
  const state = stateOf(current());
  [...$("rubric").children].forEach((element, index) => {
    element.setAttribute("aria-pressed", state.items.includes(index + 1));
  });
  $("mark").value = state.mark ?? "";
  $("comment").value = state.comment;
  $("reuse").replaceChildren(...earlierComments().map((text, index) => button(
    [...(index < MOST_REUSED ? [["kbd", `Shift ${index + 1}`]] : []), ["span", text]], () => reuse(text),
  )));
  showProgress();
}

function showProgress() {
  const own = data.items.filter(item => item.question === shownQuestion.id);
  const done = data.items.filter(isMarked).length, waiting = unsaved().length, blank = blanks().length;
  Object.assign($("bar"), {max: data.items.length, value: done});
  $("progress").textContent =
    `${own.filter(isMarked).length} of ${own.length} marked here, ${done} of ${data.items.length} in all`;
  $("save").textContent = waiting ? `Save sheet (${waiting} unsaved)` : "Save sheet";
  $("save").className = waiting ? "unsaved" : "";
  $("blanks").textContent = `Zero the blank answers (${blank})`;
  $("blanks").hidden = !blank;
}

function go(to) {
  if (to >= 0 && to < data.items.length) place = to;
  showAnswer();
  scrollTo(0, 0);
}
function nextUnmarked() {
  const later = data.items.findIndex((item, index) => index > place && !isMarked(item));
  go(later >= 0 ? later : data.items.findIndex(item => !isMarked(item)));
}
function give(items) {
  const percent = items.reduce((sum, number) => sum + shownQuestion.rubric[number - 1][0], 0);
  change(current(), {items, mark: Math.min(shownQuestion.points, share(shownQuestion, percent))});
}
function toggle(number) {
  if (number > shownQuestion.rubric.length) return;
  const items = stateOf(current()).items.filter(other => other <= shownQuestion.rubric.length);
  give(items.includes(number) ? items.filter(other => other !== number) : [...items, number].sort());
  showMark();
}
function reuse(text) {
  const lines = stateOf(current()).comment.split("\n").filter(Boolean);
  const kept = lines.includes(text) ? lines.filter(line => line !== text) : [...lines, text];
  change(current(), {comment: kept.join("\n")});
  showMark();
}

function save() {
  const marker = $("marker").value.trim();
  if (!marker) {
    warn("Type your name at the top, so that your marks can be told from another marker's.");
    return $("marker").focus();
  }
  warn("");
  const asText = text => /^\s*[=+@-]/.test(text) ? `'${text}` : text;
  const rows = [["student", "question", "out_of", "mark", "comment", "rubric", "marker", "at", "work"]];
  for (const item of data.items.filter(editOf)) {
    const edit = {...editOf(item), by: editOf(item).by || marker, saved: true};
    const mark = edit.mark ?? (edit.hadMark || item.mark !== null ? "erase" : "");
    const comment = edit.comment.trim() ? asText(edit.comment) : item.comment ? "erase" : "";
    rows.push([
      data.students[item.student].id, item.question, questions[item.question].points,
      mark, comment, edit.items.join(" "), asText(edit.by), edit.at, edit.token,
    ]);
    remember(item.key, edit);
  }
  const text = rows.map(row => row.map(cell => `"${String(cell).replaceAll('"', '""')}"`).join(",")).join("\r\n");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`\ufeff${text}\r\n`], {type: "text/csv"}));
  link.download = `${data.sheet}-${marker.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
  showProgress();
}

function showNotebook() {
  const student = data.students[current().student];
  $("file").hidden = !student.file || !student.cells.length;
  if (student.file) $("file").href = ["students", ...student.file].map(encodeURIComponent).join("/");
  $("whole").showModal();
  fill($("cells"), student.cells.map(number => data.cells[number]).join("") || "<p>Grade the download again to see it.</p>");
}

const actions = {
  full() {
    change(current(), {items: shownQuestion.rubric.map((_, index) => index + 1), mark: shownQuestion.points});
    go(place + 1);
  },
  zero() {
    give([]);
    go(place + 1);
  },
  blanks() {
    for (const item of blanks()) change(item, {mark: 0, items: []});
    showMark();
  },
  source() {
    showsSource = !showsSource;
    showAnswer();
  },
  next: () => go(place + 1),
  back: () => go(place - 1),
  unmarked: nextUnmarked,
  notebook: showNotebook,
  save,
};
const KEYS = {
  f: actions.full, 0: actions.zero, s: actions.source, n: actions.notebook, u: actions.unmarked,
  enter: actions.next, arrowright: actions.next, arrowleft: actions.back,
  c: () => $("comment").focus(), m: () => $("mark").select(),
};

function onKey(event) {
  const key = event.key.toLowerCase(), digit = Number(/^Digit(\d)$/.exec(event.code)?.[1] ?? NaN);
  let action;
  if (event.ctrlKey || event.metaKey || event.altKey) {
    action = key === "s" && save;
  } else if ($("whole").open || (key === "enter" && event.target.matches("button, a, summary"))) {
    return;
  } else if (event.target.matches("textarea, input:not([type=checkbox]), select")) {
    const leaves = key === "escape" || (key === "enter" && !event.shiftKey && !event.isComposing);
    action = leaves && (() => event.target.blur());
  } else if (event.shiftKey && digit) {
    action = () => $("reuse").children[digit - 1]?.click();
  } else if (!event.repeat || key.startsWith("arrow")) {  // a key that is held must not mark a class
    const number = Number.isNaN(digit) ? Number.parseInt(key) : digit;
    action = number ? () => toggle(number) : KEYS[number === 0 ? 0 : key];
  }
  if (action) {
    event.preventDefault();
    action();
  }
}

function start() {
  $("question").append(...data.questions.map(question => new Option(question.title, question.id)));
  $("marker").value = recall("marker") ?? "";
  for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
  $("question").onchange = () => {
    const own = item => item.question === $("question").value;
    const open = data.items.findIndex(item => own(item) && !isMarked(item));
    go(open >= 0 ? open : data.items.findIndex(own));
    $("question").blur();
  };
  $("names").onchange = showAnswer;
  $("marker").oninput = () => remember("marker", $("marker").value);
  $("mark").oninput = () => {
    if (!$("mark").validity.valid) return;
    const mark = $("mark").value === "" ? null : Math.round(100 * $("mark").valueAsNumber) / 100;
    change(current(), {mark, hadMark: true});
    showProgress();
  };
  $("comment").oninput = () => {
    change(current(), {comment: $("comment").value});
    showProgress();
  };
  $("mark").onblur = () => { $("mark").value = stateOf(current()).mark ?? ""; };
  $("whole").onclose = () => document.activeElement.blur();
  addEventListener("keydown", onKey);
  // After a click, Enter should move on, and not press that button again.
  addEventListener("click", event => event.detail && event.target.closest("button, summary")?.blur());
  addEventListener("storage", () => { memory.clear(); showProgress(); });
  addEventListener("beforeunload", event => unsaved().length && event.preventDefault());
  showAnswer();
}

if (data.items.length) start();
else document.body.textContent = "There are no written answers to mark.";
