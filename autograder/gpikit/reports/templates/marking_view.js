// Drawing the page from the data and from this browser's rows.

const $ = id => document.getElementById(id);
const MOST_KEYS = 9;  // comments that get a key

let place = 0;  // in data.items
let together = [];  // the items that a key acts on: this one, and any with the same results
let showsSource = false;

// Returns the answer that is on the screen.
function current() {
  return data.items[place];
}

// Returns the question that is on the screen.
function currentQuestion() {
  return questions[current().question];
}

// Returns the name that the marker has typed at the top.
function markersName() {
  return $("marker").value.trim();
}

// Puts text into a box, which is hidden if there is none.
function showInBox(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}

// Shows a message at the top of the page. An empty one removes the last.
function warn(text) {
  showInBox("trouble", text);
}

// Returns a new element with these properties and children.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Puts HTML into an element, and typesets its formulas.
function fill(target, markup) {
  target.innerHTML = markup;  // cleaned by the kit, and the page's policy lets nothing in it run
  typeset(target);
}

// Returns the functions that give the same results as this one, which is among them.
function sameResults(item) {
  if (!item.group) return [item];
  return answersTo(questions[item.question]).filter(other => other.group === item.group);
}

// Returns what to call an answer. It has the student's name only if names are shown.
function whoIs(item) {
  const words = `Answer ${item.student + 1} of ${data.students.length}`;
  if (!$("names").checked) return words;
  const student = data.students[item.student];
  return `${words}: ${student.name} ${student.id}`;
}

// Draws the current answer, with its question and its marking.
function showAnswer() {
  const item = current();
  const question = currentQuestion();
  $("question").value = question.id;
  $("out-of").textContent = `of ${question.points}`;
  $("who").textContent = whoIs(item);
  $("source").setAttribute("aria-pressed", showsSource);
  for (const id of ["source", "add", "model-box"]) $(id).hidden = question.isCode;
  $("prompt-box").open = !question.isCode;
  fill($("prompt"), question.prompt);
  fill($("model"), (item.model ?? "") + question.model);
  if (question.isCode) {
    showCode(item);
  } else if (showsSource) {
    $("answer").replaceChildren(element("pre", {}, item.source));
  } else {
    fill($("answer"), item.html || "<p class=bad>No answer was found.</p>");
  }
  showMark();
}

// Draws what the grader found in a function, and the code of all that give the same results.
function showCode(item) {
  const group = sameResults(item);
  const isGroup = group.length > 1;
  const summary = `The grader gave ${item.gradersMark} of ${currentQuestion().points}. ${item.findings}`;
  const parts = [element("p", {}, summary), element("pre", {hidden: !item.failure}, item.failure)];
  if (isGroup) {
    const words = `These ${group.length} give the same results. A key acts on all that are checked.`;
    parts.push(element("p", {className: "box"}, words));
  }
  for (const member of group) {
    if (isGroup) parts.push(memberBox(member));
    parts.push(...listingsOf(member));
  }
  $("answer").replaceChildren(...parts);
}

// Returns the listings of a function and its helpers, or a sentence on why there are none.
function listingsOf(item) {
  if (item.code.length) return item.code.map(excerpt => listing(item, excerpt));
  const why = item.passes ? "It now passes every check." : "Its code is in the whole notebook.";
  return [element("p", {}, why)];
}

// Returns the line whose checkbox says whether keys act on this member of a group too.
function memberBox(member) {
  const box = element("input", {
    type: "checkbox",
    checked: together.includes(member),
    disabled: member === current(),
  });
  box.onchange = () => {
    if (box.checked) together = [...together, member];
    else together = together.filter(other => other !== member);
  };
  const label = element("label", {}, box, ` ${whoIs(member)} `);
  const mark = element("span", {className: "quiet member-mark", item: member});
  return element("p", {}, label, mark);
}

// Returns the name of the file or the cell that a place is in.
function homeOf({file, cell}) {
  if (file) return file;
  return cell ? `Cell ${cell}` : "The script";
}

// Returns an excerpt of code, with a button for each line.
function listing(item, excerpt) {
  const start = excerpt.place;
  const lines = [];
  for (const [index, text] of excerpt.source.split("\n").entries()) {
    const number = start.line + index;
    const lineName = `${start.cell}:${number}:${start.file}`;
    const properties = {className: "line", item, lineName, onclick: () => pointAt(item, lineName)};
    lines.push(element("button", properties, element("i", {}, number), text));
  }
  const heading = element("span", {className: "quiet"}, `${homeOf(start)}. Click the faulty line.`);
  return element("div", {}, heading, element("pre", {className: "code"}, ...lines));
}

// Draws all that depends on the current answer's marking.
function showMark() {
  const state = stateOf(current());
  showNote(state);
  $("mark").value = state.mark ?? "";
  $("mark").setCustomValidity("");
  $("mark-trouble").hidden = true;
  $("comment").value = state.comment;
  showKeepButton(state);
  showMarksInCode();
  showRubric(state);
  showComments();
  showOffset();
  showProgress();
}

// Draws what the marker should know before marking this answer.
function showNote(state) {
  let note = state.note;
  const earlier = earlierRowOf(current());
  if (earlier && state.mark === null) {
    note += ` You gave ${earlier.mark || "a comment"} to an earlier version of this answer.`;
  }
  showInBox("note", note.trim());
}

// Offers to keep ticks that wait, or the grader's mark, while there is no mark.
function showKeepButton(state) {
  const hasTicks = state.ticks.length > 0;
  const canKeep = state.mark === null && (hasTicks || currentQuestion().isCode);
  $("keep").hidden = !canKeep;
  $("keep").firstChild.textContent = hasTicks ? "Keep these ticks " : "Keep the grader's mark ";
}

// Draws the lines that are pointed at, and the mark of each member of a group.
function showMarksInCode() {
  for (const line of document.querySelectorAll(".line")) {
    line.setAttribute("aria-pressed", stateOf(line.item).line === line.lineName);
  }
  for (const label of document.querySelectorAll(".member-mark")) {
    const {mark} = stateOf(label.item);
    label.textContent = mark === null ? "" : `marked ${mark}`;
  }
}

// Returns a small button, with a label that says more than its text.
function smallButton(text, label, action) {
  const button = element("button", {className: "small", title: label, onclick: action}, text);
  button.setAttribute("aria-label", label);
  return button;
}

// Returns a small button that shows how many these answers are, and lists them.
function listButton(label, title, items) {
  return smallButton(items.length, label, () => showList(title, items));
}

// Draws the rubric, with this state's ticks.
function showRubric(state) {
  const items = itemsOf(currentQuestion());
  $("rubric").replaceChildren(...items.map((item, index) => rubricLine(item, index, state.ticks)));
}

// Returns the buttons for one item of the rubric.
function rubricLine(item, index, ticks) {
  const question = currentQuestion();
  const number = index + 1;
  const isInstructors = Boolean(item.html);  // what a marker adds is plain text
  const words = element("div", {}, item.text);
  if (isInstructors) fill(words, item.html);
  const key = element("kbd", {}, number);
  const points = element("b", {}, pointsOf(question, item));
  const tick = element("button", {onclick: () => toggle(index)}, key, words, points);
  tick.setAttribute("aria-pressed", ticks.includes(item.id));

  const having = havingTick(question, item.id);
  const list = listButton(`List the answers with item ${number}`, item.text, having);
  const line = element("div", {}, tick, list);
  if (!isInstructors) {
    line.append(smallButton("Edit", `Change item ${number}`, () => askForItem(item)));
  }
  return line;
}

// Draws the comments that have been used on this question.
function showComments() {
  const own = commentLines(current());
  const comments = commentsOn(currentQuestion());
  $("reuse").replaceChildren(...comments.map((text, index) => reuseLine(text, index, own)));
}

// Returns the buttons for one earlier comment. `own` are those that this answer has.
function reuseLine(text, index, own) {
  const number = index + 1;
  const use = element("button", {onclick: () => reuse(text)}, element("div", {}, text));
  if (number <= MOST_KEYS) use.prepend(element("kbd", {}, `Shift ${number}`));
  use.setAttribute("aria-pressed", own.includes(text));

  const having = havingComment(currentQuestion(), text);
  const list = listButton(`List the answers with comment ${number}`, text, having);
  const reword = smallButton("Edit", `Reword comment ${number}`, () => askForComment(text));
  return element("div", {}, use, list, reword);
}

// Says by how much a typed mark differs from its ticks, if it does.
function showOffset() {
  const {ticks, offset} = stateOf(current());
  const worth = worthOf(currentQuestion(), ticks);
  const change = offset > 0 ? `added ${offset}` : `taken off ${-offset}`;
  $("offset").hidden = !ticks.length || !offset;
  $("offset-words").textContent = `The ticks give ${worth}, and you have ${change}.`;
}

// Returns the unmarked written answers that are empty, and have no note to say why.
function blankAnswers() {
  return data.items.filter(item => item.html === "" && !stateOf(item).note && !isMarked(item));
}

// Draws the counts at the top: what is marked, what is unsaved, and what is blank.
function showProgress() {
  const needed = data.items.filter(item => !item.isOptional);
  const done = needed.filter(isMarked).length;
  $("bar").max = needed.length || 1;
  $("bar").value = done;

  const here = answersTo(currentQuestion());
  const doneHere = here.filter(isMarked).length;
  const optional = current().isOptional ? " (optional)" : "";
  $("progress").textContent =
    `${doneHere} of ${here.length} marked here${optional}, ${done} of ${needed.length} in all`;

  const unsaved = countUnsaved();
  $("save").textContent = unsaved ? `Save sheet (${unsaved} unsaved)` : "Save sheet";
  $("save").className = unsaved ? "unsaved" : "";

  const blank = blankAnswers().length;
  $("blanks").textContent = `Zero the blank answers (${blank})`;
  $("blanks").hidden = !blank;
}

// Opens a list of these answers, from which the marker can go to each.
function showList(title, items) {
  $("list-title").textContent = `${items.length} on this page with: ${title}`;
  $("list-items").replaceChildren(...items.map(listLine));
  $("list").showModal();
}

// Returns one answer's line in such a list.
function listLine(item) {
  const mark = stateOf(item).mark ?? "not yet";
  const beginning = (item.source ?? "").slice(0, 120);
  const words = `${whoIs(item)}, marked ${mark}. ${beginning}`;
  const button = element("button", {onclick: () => go(data.items.indexOf(item))}, words);
  return element("li", {}, button);
}

// Opens the current student's whole notebook.
function showNotebook() {
  const student = data.students[current().student];
  $("file").hidden = !student.file || !student.cells.length;
  if (student.file) {
    $("file").href = ["students", ...student.file].map(encodeURIComponent).join("/");
  }
  $("whole").showModal();
  const markup = student.cells.map(number => data.cells[number]).join("");
  fill($("cells"), markup || "<p>Grade the download again to see it.</p>");
}
