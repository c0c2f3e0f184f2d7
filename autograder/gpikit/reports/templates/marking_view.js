// Drawing the page from the data and the edits.

const $ = id => document.getElementById(id);
const MOST_KEYS = 9;

let place = 0;  // in data.items
let together = [];  // the items that a key acts on: this one, and any with the same results
let showsSource = false;

function current() {
  return data.items[place];
}

function currentQuestion() {
  return questions[current().question];
}

function warn(text) {
  $("trouble").textContent = text;
  $("trouble").hidden = !text;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function fill(target, markup) {
  target.innerHTML = markup;  // cleaned by the kit, and the page's policy lets nothing in it run
  typeset(target);
}

function sameResults(item) {
  if (!item.group) return [item];
  return data.items.filter(other => other.question === item.question && other.group === item.group);
}

function whoIs(item) {
  const student = data.students[item.student];
  const named = $("names").checked ? `: ${student.name} ${student.id}` : "";
  return `Answer ${item.student + 1} of ${data.students.length}${named}`;
}

function showAnswer() {
  const item = current(), question = currentQuestion();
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

function showCode(item) {
  const question = currentQuestion(), group = sameResults(item);
  const summary = `The grader gave ${item.gradersMark} of ${question.points}. ${item.findings}`;
  const parts = [element("p", {}, summary), element("pre", {hidden: !item.failure}, item.failure)];
  if (group.length > 1) {
    parts.push(element("p", {className: "box"}, `These ${group.length} give the same results. A key acts on all that are checked.`));
  }
  for (const member of group) {
    if (group.length > 1) parts.push(memberBox(member));
    parts.push(...member.code.map(excerpt => listing(member, excerpt)));
    const whyNone = member.passes ? "It now passes every check." : "Its code is in the whole notebook.";
    if (!member.code.length) parts.push(element("p", {}, whyNone));
  }
  $("answer").replaceChildren(...parts);
}

function memberBox(member) {
  const box = element("input", {type: "checkbox", checked: together.includes(member), disabled: member === current()});
  box.onchange = () => {
    together = box.checked ? [...together, member] : together.filter(other => other !== member);
  };
  const mark = element("span", {className: "quiet member-mark"});
  mark.item = member;
  return element("p", {}, element("label", {}, box, ` ${whoIs(member)} `), mark);
}

function listing(item, {place: start, source}) {
  const lines = source.split("\n").map((text, index) => {
    const number = start.line + index, name = `${start.cell}:${number}:${start.file}`;
    const line = element("button", {className: "line"}, element("i", {}, number), text);
    Object.assign(line, {item, lineName: name});
    line.onclick = () => pointAt(item, name);
    return line;
  });
  const home = start.file || (start.cell ? `Cell ${start.cell}` : "The script");
  return element("div", {}, element("span", {className: "quiet"}, `${home}. Click the faulty line.`), element("pre", {className: "code"}, ...lines));
}

function showMark() {
  const item = current(), state = stateOf(item), earlier = earlierEditOf(item);
  const onEarlier = earlier && state.mark === null ? `You gave ${earlier.mark || "a comment"} to an earlier version of this answer.` : "";
  $("note").textContent = [state.note, onEarlier].join(" ").trim();
  $("note").hidden = !$("note").textContent;
  $("mark").value = state.mark ?? "";
  $("mark").setCustomValidity("");
  $("mark-trouble").hidden = true;
  $("comment").value = state.comment;
  $("keep").hidden = state.mark !== null || !(state.ticks.length || currentQuestion().isCode);
  $("keep").firstChild.textContent = state.ticks.length ? "Keep these ticks " : "Keep the grader's mark ";
  for (const line of document.querySelectorAll(".line")) {
    line.setAttribute("aria-pressed", stateOf(line.item).line === line.lineName);
  }
  for (const mark of document.querySelectorAll(".member-mark")) {
    mark.textContent = isMarked(mark.item) ? `marked ${stateOf(mark.item).mark}` : "";
  }
  showRubric(state);
  showComments();
  showOffset();
  showProgress();
}

function smallButton(text, label, action) {
  const button = element("button", {className: "small", title: label, onclick: action}, text);
  button.setAttribute("aria-label", label);
  return button;
}

function showRubric(state) {
  const question = currentQuestion();
  $("rubric").replaceChildren(...itemsOf(question).map((item, index) => {
    const words = element("div", {}, item.text);
    if (item.html) fill(words, item.html);
    const points = element("b", {}, rounded(question.points * item.percent / 100));
    const tick = element("button", {onclick: () => toggle(index)}, element("kbd", {}, index + 1), words, points);
    tick.setAttribute("aria-pressed", state.ticks.includes(item.id));
    const having = havingTick(question, item.id);
    const row = element("div", {}, tick, smallButton(having.length, `List the answers with item ${index + 1}`, () => showList(item.text, having)));
    if (!item.html) row.append(smallButton("Edit", `Change item ${index + 1}`, () => askForItem(item)));
    return row;
  }));
}

function showComments() {
  const question = currentQuestion(), own = linesOf(stateOf(current()).comment);
  $("reuse").replaceChildren(...commentsOn(question).map((text, index) => {
    const key = index < MOST_KEYS ? [element("kbd", {}, `Shift ${index + 1}`)] : [];
    const use = element("button", {onclick: () => reuse(text)}, ...key, element("div", {}, text));
    use.setAttribute("aria-pressed", own.includes(text));
    const having = havingComment(question, text);
    const list = smallButton(having.length, `List the answers with comment ${index + 1}`, () => showList(text, having));
    return element("div", {}, use, list, smallButton("Edit", `Reword comment ${index + 1}`, () => askForComment(text)));
  }));
}

function showOffset() {
  const {ticks, offset} = stateOf(current());
  $("offset").hidden = !ticks.length || !offset;
  const change = offset > 0 ? `added ${offset}` : `taken off ${-offset}`;
  $("offset-words").textContent = `The ticks give ${worthOf(currentQuestion(), ticks)}, and you have ${change}.`;
}

function blankAnswers() {
  return data.items.filter(item => item.html === "" && !stateOf(item).note && !isMarked(item));
}

function showProgress() {
  const needed = data.items.filter(item => !item.isOptional);
  const here = data.items.filter(item => item.question === current().question);
  const done = needed.filter(isMarked).length, blank = blankAnswers().length;
  const unsaved = allEdits().filter(({row}) => !row.saved).length;
  Object.assign($("bar"), {max: needed.length || 1, value: done});
  const optional = current().isOptional ? " (optional)" : "";
  $("progress").textContent =
    `${here.filter(isMarked).length} of ${here.length} marked here${optional}, ${done} of ${needed.length} in all`;
  $("save").textContent = unsaved ? `Save sheet (${unsaved} unsaved)` : "Save sheet";
  $("save").className = unsaved ? "unsaved" : "";
  $("blanks").textContent = `Zero the blank answers (${blank})`;
  $("blanks").hidden = !blank;
}

function showList(title, items) {
  $("list-title").textContent = `${items.length} on this page with: ${title}`;
  $("list-items").replaceChildren(...items.map(item => {
    const words = `${whoIs(item)}, marked ${stateOf(item).mark ?? "not yet"}. ${(item.source ?? "").slice(0, 120)}`;
    return element("li", {}, element("button", {onclick: () => go(data.items.indexOf(item))}, words));
  }));
  $("list").showModal();
}

function showNotebook() {
  const student = data.students[current().student];
  $("file").hidden = !student.file || !student.cells.length;
  if (student.file) $("file").href = ["students", ...student.file].map(encodeURIComponent).join("/");
  $("whole").showModal();
  fill($("cells"), student.cells.map(number => data.cells[number]).join("") || "<p>Grade the download again to see it.</p>");
}
