// What a marker can do: move, tick, type, comment, save and load.

// Returns whether two answers have the same mark and the same comment.
function isMarkedAlike(item, other) {
  const one = stateOf(item);
  const another = stateOf(other);
  return one.mark === another.mark && one.comment === another.comment;
}

// Goes to this place in data.items. If there is none, the current answer is drawn again.
function go(to) {
  if (to >= 0 && to < data.items.length) place = to;
  // One that was marked apart from the others stays apart.
  together = sameResults(current()).filter(item => isMarkedAlike(item, current()));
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

// Goes to the next answer that needs a mark, starting again at the first, and then to optional ones.
function nextUnmarked() {
  const needsMark = item => !isMarked(item) && !item.isOptional;
  let to = data.items.findIndex((item, index) => index > place && needsMark(item));
  if (to < 0) to = data.items.findIndex(needsMark);
  if (to < 0) to = data.items.findIndex(item => !isMarked(item));
  go(to);
}

// Goes to the chosen question's first unmarked answer, or else to its first.
function chooseQuestion() {
  const isOwn = item => item.question === $("question").value;
  let to = data.items.findIndex(item => isOwn(item) && !isMarked(item));
  if (to < 0) to = data.items.findIndex(isOwn);
  go(to);
  $("question").blur();
}

// Gives these ticks to all the answers that a key acts on.
function giveAll(ticks, offset = 0) {
  for (const item of together) give(item, ticks, offset);
  showMark();
}

// Takes the mark away from all the answers that a key acts on.
function eraseAll() {
  for (const item of together) erase(item);
  showMark();
}

// Returns the list without this value if it has it, and else with it.
function toggled(list, value) {
  if (list.includes(value)) return list.filter(other => other !== value);
  return [...list, value];
}

// Ticks an item of the rubric, or takes its tick away. Code has only one tick at a time.
function toggle(index) {
  const question = currentQuestion();
  const id = itemsOf(question)[index]?.id;
  if (!id) return;
  const {ticks, offset} = stateOf(current());
  if (question.isCode) {
    if (ticks.includes(id)) eraseAll();
    else giveAll([id]);
    return;
  }
  // A number that was typed before any tick is replaced. One typed after them stays as an offset.
  const keptOffset = ticks.length ? offset : 0;
  giveAll(toggled(ticks, id), keptOffset);
}

// Gives full marks, and moves on. For code, those are the rubric's last item.
function giveFullMarks() {
  const {isCode, rubric} = currentQuestion();
  const ticked = isCode ? [rubric.at(-1)] : rubric;
  giveAll(ticked.map(item => item.id));
  step(1);
}

// Gives no marks, and moves on.
function giveZero() {
  giveAll([]);
  step(1);
}

// Confirms the ticks that wait, or the grader's mark, and moves on.
function keepMark() {
  if ($("keep").hidden) return;
  const {ticks, offset} = stateOf(current());
  for (const item of together) {
    if (item.passes) {
      // What was said of code that failed is not true of code that passes.
      edit(item, {mark: "erase", rubric: "", comment: "", line: ""});
    } else if (ticks.length) {
      give(item, ticks, offset);
    } else {
      give(item, [], item.gradersMark);
    }
  }
  step(1);
}

// Gives zero to every blank answer on the page.
function zeroBlanks() {
  for (const item of blankAnswers()) give(item, [], 0);
  showMark();
}

// Switches between an answer as it is rendered and as it was typed.
function toggleSource() {
  showsSource = !showsSource;
  showAnswer();
}

// Gives this comment to all the answers that a key acts on.
function setComment(comment) {
  for (const item of together) edit(item, {comment});
}

// Adds an earlier comment to this answer's, or takes it out again.
function reuse(text) {
  setComment(toggled(commentLines(current()), text).join("\n"));
  showMark();
}

// Points at a line of code, or stops pointing at it.
function pointAt(item, line) {
  const isPointedAt = stateOf(item).line === line;
  edit(item, {line: isPointedAt ? "" : line});
  showMark();
}

// Each key that is typed counts at once. So a number that goes wrong must take back its beginning.
let beforeTyping = [];

// Notes the rows as they are before a mark is typed.
function beginTyping() {
  beforeTyping = together.map(item => [item, recall(item.keys[0])]);
}

// Applies what the field for the mark now holds, or says why it does not count.
function typeMark() {
  const text = $("mark").value;
  const most = currentQuestion().points;
  const number = typedNumber(text, most);
  for (const [item, row] of beforeTyping) remember(item.keys[0], row);
  let trouble = "";
  if (!text.trim()) {
    for (const item of together.filter(isMarked)) erase(item);
  } else if (number === null || number < 0 || number > most) {
    trouble = `"${text}" is not a mark from 0 to ${most}, so it does not count.`;
  } else {
    for (const item of together) giveNumber(item, number);
  }
  $("mark").setCustomValidity(trouble);
  showInBox("mark-trouble", trouble);
  showOffset();
  showProgress();
}

// Shows a typed mark as it counts. One that does not count stays, to be corrected.
function endTyping() {
  if ($("mark").validity.valid) $("mark").value = stateOf(current()).mark ?? "";
}

// Applies what the field for the comment now holds.
function typeComment() {
  setComment($("comment").value);
  showProgress();
}

// Opens a dialog that asks for words, and for points too unless those are null.
// `apply` is given the words. If it returns a complaint, the dialog stays open and shows it.
function ask({title, text, points, apply}) {
  const asksForPoints = points !== null;
  $("ask-title").textContent = title;
  $("ask-text").value = text;
  $("ask-text").required = asksForPoints;
  $("ask-points").value = points ?? "";
  $("ask-points-row").hidden = !asksForPoints;
  $("ask-trouble").textContent = "";
  $("ask-form").onsubmit = event => {
    const complaint = apply($("ask-text").value.trim()) ?? "";
    $("ask-trouble").textContent = complaint;
    if (complaint) event.preventDefault();
    showMark();
  };
  $("ask").showModal();
}

// Asks for a new item of the rubric or, given an `old` one, for a change to it.
function askForItem(old) {
  const question = currentQuestion();
  const apply = text => applyItem(question, old, text);
  if (old) {
    const title = "Change this item for every answer that has it";
    ask({title, text: old.text, points: pointsOf(question, old), apply});
  } else {
    const title = "Add an item. Negative points make it a deduction.";
    ask({title, text: "", points: "", apply});
  }
}

// Defines the item that the dialog holds, and ticks it if it is new. Returns any complaint.
function applyItem(question, old, text) {
  const points = typedNumber($("ask-points").value, question.points);
  if (points === null || Math.abs(points) > question.points) {
    return `Its points must be from -${question.points} to ${question.points}.`;
  }
  const percent = Number((100 * points / (question.points || 1)).toFixed(4));
  const id = defineItem(question, old, percent, text);
  if (!old) toggle(itemsOf(question).findIndex(item => item.id === id));
  return "";
}

// Asks for a new item, unless this is code, whose rubric is fixed.
function addItem() {
  if (!currentQuestion().isCode) askForItem(null);
}

// Asks for other words for a comment.
function askForComment(old) {
  ask({
    title: "Reword this comment for every answer on this page. With no words, it is removed.",
    text: old,
    points: null,
    apply: text => rewordComment(currentQuestion(), old, text),
  });
}

// Saves the sheet, once the marker has given their name.
function save() {
  const marker = markersName();
  if (!marker) {
    warn("Type your name at the top, so that your marks can be told from another marker's.");
    $("marker").focus();
    return;
  }
  warn("");
  saveSheet(marker);
  showProgress();
}

// Loads the sheet that the marker has picked.
async function load() {
  const [file] = $("sheet").files;
  if (!file) return;
  warn(loadSheet(await file.text()));
  $("sheet").value = "";
  go(place);
}
