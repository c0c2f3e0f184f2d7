// What each key and button does.

function go(to) {
  if (to >= 0 && to < data.items.length) place = to;
  const said = item => JSON.stringify([stateOf(item).mark, stateOf(item).comment]);
  // One that was marked apart from the others stays apart.
  together = sameResults(current()).filter(item => said(item) === said(current()));
  remember("place", current().keys[0]);
  showAnswer();
  scrollTo(0, 0);
}

// Moves one way, past the answers that were on the screen with this one.
function step(direction) {
  let to = place + direction;
  while (together.includes(data.items[to])) to += direction;
  go(to);
}

function nextUnmarked() {
  const later = data.items.findIndex((item, index) => index > place && !isMarked(item) && !item.isOptional);
  const first = data.items.findIndex(item => !isMarked(item) && !item.isOptional);
  go([later, first, data.items.findIndex(item => !isMarked(item))].find(index => index >= 0) ?? place);
}

function giveAll(ticks, offset = 0) {
  for (const item of together) give(item, ticks, offset);
  showMark();
}

function toggle(index) {
  const question = currentQuestion(), id = itemsOf(question)[index]?.id;
  if (!id) return;
  const {ticks, offset} = stateOf(current());
  if (question.isCode) {
    if (ticks.includes(id)) eraseMark();
    else giveAll([id]);
    return;
  }
  // A number that was typed before any tick is replaced. One typed after them stays as an offset.
  giveAll(ticks.includes(id) ? ticks.filter(other => other !== id) : [...ticks, id], ticks.length ? offset : 0);
}

function eraseMark() {
  for (const item of together) edit(item, {mark: "erase", rubric: ""});
  showMark();
}

function setComment(comment) {
  for (const item of together) edit(item, {comment});
}

function reuse(text) {
  const lines = linesOf(stateOf(current()).comment);
  setComment((lines.includes(text) ? lines.filter(line => line !== text) : [...lines, text]).join("\n"));
  showMark();
}

function pointAt(item, line) {
  edit(item, {line: stateOf(item).line === line ? "" : line});
  showMark();
}

// Each key that is typed counts at once. So a number that goes wrong must take back its beginning.
let beforeTyping = [];

function beginTyping() {
  beforeTyping = together.map(item => [item, recall(item.keys[0])]);
}

function typeMark() {
  const text = $("mark").value, most = currentQuestion().points, number = typedNumber(text, most);
  for (const [item, row] of beforeTyping) remember(item.keys[0], row);
  let trouble = "";
  if (!text.trim()) {
    for (const item of together.filter(isMarked)) edit(item, {mark: "erase", rubric: ""});
  } else if (number === null || number < 0 || number > most) {
    trouble = `"${text}" is not a mark from 0 to ${most}, so it does not count.`;
  } else {
    for (const item of together) giveNumber(item, number);
  }
  $("mark").setCustomValidity(trouble);
  $("mark-trouble").textContent = trouble;
  $("mark-trouble").hidden = !trouble;
  showOffset();
  showProgress();
}

function endTyping() {
  if ($("mark").validity.valid) $("mark").value = stateOf(current()).mark ?? "";
}

function ask(title, text, points, action) {
  $("ask-title").textContent = title;
  $("ask-text").value = text;
  $("ask-text").required = points !== null;
  $("ask-points").value = points ?? "";
  $("ask-points-row").hidden = points === null;
  $("ask-trouble").textContent = "";
  $("ask-form").onsubmit = event => {
    $("ask-trouble").textContent = action($("ask-text").value.trim()) ?? "";
    if ($("ask-trouble").textContent) event.preventDefault();
    showMark();
  };
  $("ask").showModal();
}

function askForItem(old) {
  const question = currentQuestion();
  const title = old ? "Change this item for every answer that has it" : "Add an item. Negative points make it a deduction.";
  ask(title, old?.text ?? "", old ? rounded(question.points * old.percent / 100) : "", text => {
    const points = typedNumber($("ask-points").value, question.points);
    if (points === null || Math.abs(points) > question.points) {
      return `Its points must be from -${question.points} to ${question.points}.`;
    }
    const percent = Number((100 * points / (question.points || 1)).toFixed(4));
    const id = defineItem(question, old, percent, text);
    if (!old) toggle(itemsOf(question).findIndex(item => item.id === id));
  });
}

function askForComment(old) {
  const title = "Reword this comment for every answer on this page. With no words, it is removed.";
  ask(title, old, null, text => rewordComment(currentQuestion(), old, text));
}

function save() {
  const marker = $("marker").value.trim();
  if (marker) {
    warn("");
    saveSheet(marker);
    showProgress();
  } else {
    warn("Type your name at the top, so that your marks can be told from another marker's.");
    $("marker").focus();
  }
}

async function load() {
  const [file] = $("sheet").files;
  if (!file) return;
  warn(loadSheet(await file.text()));
  $("sheet").value = "";
  go(place);
}

const actions = {
  full() {
    const {isCode, rubric} = currentQuestion();
    giveAll(isCode ? [rubric.at(-1).id] : rubric.map(item => item.id));
    step(1);
  },
  zero() {
    giveAll([]);
    step(1);
  },
  keep() {
    if ($("keep").hidden) return;
    const {ticks, offset} = stateOf(current());
    for (const item of together) {
      // What was said of code that failed is not true of code that passes.
      if (item.passes) edit(item, {mark: "erase", rubric: "", comment: "", line: ""});
      else give(item, ticks, ticks.length ? offset : item.gradersMark);
    }
    step(1);
  },
  blanks() {
    for (const item of blankAnswers()) give(item, [], 0);
    showMark();
  },
  source() {
    showsSource = !showsSource;
    showAnswer();
  },
  add: () => currentQuestion().isCode || askForItem(null),
  "no-offset": () => giveAll(stateOf(current()).ticks),
  next: () => step(1),
  back: () => step(-1),
  unmarked: nextUnmarked,
  notebook: showNotebook,
  load: () => $("sheet").click(),
  save,
};

const KEYS = {
  f: actions.full, 0: actions.zero, k: actions.keep, a: actions.add,
  s: actions.source, n: actions.notebook, u: actions.unmarked,
  enter: actions.next, arrowright: actions.next, arrowleft: actions.back,
  c: () => $("comment").focus(),
  m() {
    $("mark").focus();
    $("mark").select();
  },
};

function actionFor(event) {
  const key = event.key.toLowerCase(), target = event.target;
  if (event.ctrlKey || event.metaKey || event.altKey) return key === "s" ? save : null;
  if (document.querySelector("dialog[open]")) return null;
  if (key === "enter" && target.matches("button, a, summary")) return null;
  if (target.matches("textarea, input:not([type=checkbox]), select")) {
    const isEnter = key === "enter" && !event.shiftKey && !event.isComposing;
    if (key !== "escape" && !(isEnter && target.validity.valid)) return null;
    return () => {
      target.blur();
      showMark();
    };
  }
  if (event.repeat && !key.startsWith("arrow")) return null;  // a key that is held must not mark a class
  // On some keyboards the digits need Shift, so the key's place decides.
  const digit = Number(/^Digit(\d)$/.exec(event.code)?.[1] ?? Number.parseInt(key));
  if (digit && event.shiftKey) return () => $("reuse").children[digit - 1]?.firstChild.click();
  if (digit) return () => toggle(digit - 1);
  return KEYS[digit === 0 ? 0 : key];
}

function onKey(event) {
  const action = actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
}

function chooseQuestion() {
  const isOwn = item => item.question === $("question").value;
  const open = data.items.findIndex(item => isOwn(item) && !isMarked(item));
  go(open >= 0 ? open : data.items.findIndex(isOwn));
  $("question").blur();
}

function start() {
  $("question").append(...data.questions.map(question => new Option(question.title, question.id)));
  $("marker").value = recall("marker") ?? "";
  for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
  $("question").onchange = chooseQuestion;
  $("names").onchange = showAnswer;
  $("sheet").onchange = load;
  $("marker").oninput = () => remember("marker", $("marker").value);
  Object.assign($("mark"), {onfocus: beginTyping, oninput: typeMark, onblur: endTyping});
  $("comment").oninput = () => {
    setComment($("comment").value);
    showProgress();
  };
  $("ask-cancel").onclick = () => $("ask").close();
  for (const dialog of document.querySelectorAll("dialog")) dialog.onclose = () => document.activeElement.blur();
  addEventListener("keydown", onKey);
  // After a click, Enter should move on, and not press that button again.
  addEventListener("click", event => event.detail && event.target.closest("button, summary")?.blur());
  addEventListener("storage", () => {
    memory.clear();
    showProgress();
  });
  addEventListener("beforeunload", event => {
    if (allEdits().some(({row}) => !row.saved)) event.preventDefault();
  });
  const last = data.items.findIndex(item => item.keys.includes(recall("place")));
  go(last >= 0 ? last : data.items.findIndex(item => !isMarked(item)));
}

if (data.items.length) start();
else document.body.textContent = "There are no written answers to mark.";
