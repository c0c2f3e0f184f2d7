// Where the marker is.

import {answersTo, data, questions} from "./data.js";
import {$} from "./elements.js";
import {isMarked, stateOf} from "./rows.js";
import {remember} from "./storage.js";
import {showAnswer, showStop} from "./view.js";

export const position = {
  index: 0,  // in data.answers
  isAtAStop: false,  // after that answer, the last to its question. No key marks anything there.
  /** @type {Answer[]} */
  together: [],  // those that a key acts on: this one, and any of its group
  showsSource: false,
};

/** Returns the answer that is on the screen. */
export function current() {
  return data.answers[position.index];
}

/** Returns the question that is on the screen. */
export function currentQuestion() {
  return questions[current().question];
}

/**
 * Returns the answers that are identical to this one, or give the same results. It is among them.
 * @param {Answer} answer
 */
export function groupOf(answer) {
  if (!answer.group) return [answer];
  return answersTo(questions[answer.question]).filter(other => other.group === answer.group);
}

/**
 * Goes to this place in data.answers. If there is none, the current answer is drawn again.
 * @param {number} index
 */
export function go(index) {
  if (index >= 0 && index < data.answers.length) position.index = index;
  position.isAtAStop = false;
  // One that was marked apart from the others stays apart.
  const {mark, comment} = stateOf(current());
  position.together = groupOf(current()).filter(answer => {
    const state = stateOf(answer);
    return state.mark === mark && state.comment === comment;
  });
  remember("place", current().keys[0]);
  showAnswer();
  scrollTo(0, 0);
}

/**
 * Goes to this answer.
 * @param {Answer} answer
 */
export function goTo(answer) {
  go(data.answers.indexOf(answer));
}

/**
 * Returns the next place in this direction, past the answers that are on the screen with this one.
 * @param {number} direction
 */
function placeBeyond(direction) {
  let index = position.index + direction;
  while (position.together.includes(data.answers[index])) index += direction;
  return index;
}

/** Moves to the next answer. After a question's last there is a stop, so that no key runs on. */
export function forward() {
  const index = placeBeyond(1);
  const isSameQuestion = data.answers[index]?.question === current().question;
  if (isSameQuestion || (position.isAtAStop && data.answers[index])) {
    go(index);
  } else {
    position.isAtAStop = true;
    showStop(data.answers[index]);
  }
}

/** Moves to the answer before. */
export function back() {
  go(position.isAtAStop ? position.index : placeBeyond(-1));
}

/**
 * Goes to the next answer that needs a mark, starting again at the first, and then to optional ones.
 */
export function nextUnmarked() {
  const open = data.answers.filter(answer => !isMarked(answer));
  const needed = open.filter(answer => !answer.isOptional);
  const later = needed.find(answer => data.answers.indexOf(answer) > position.index);
  goTo(later ?? needed[0] ?? open[0] ?? current());
}

/** Goes to the chosen question's first unmarked answer, or else to its first. */
export function chooseQuestion() {
  const answers = answersTo(questions[$("question").value]);
  goTo(answers.find(answer => !isMarked(answer)) ?? answers[0]);
  $("question").blur();
}
