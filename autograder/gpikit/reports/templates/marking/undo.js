// Taking back what a key or a click did.

import {edit, erase, give, stateOf, versionsUpTo} from "./rows.js";
import {latestUnder, recall, remember} from "./storage.js";

/** @typedef {{kept: Row | null, last: Row | null, state: State}} Before */
/** @type {Map<Answer, Before>[]} */
const steps = [];  // for each key or click, how the answers were that it changed
let beginsAStep = true;

/** Has the edits that follow count as one step. */
export function beginStep() {
  beginsAStep = true;
}

/**
 * Notes how an answer is, before the present step first changes it.
 * @param {Answer} answer
 */
export function noteBefore(answer) {
  if (beginsAStep || !steps.length) steps.push(new Map());
  beginsAStep = false;
  const step = steps[steps.length - 1];
  if (!step.has(answer)) {
    const kept = recall(answer.keys[0]);
    step.set(answer, {kept, last: latestUnder(answer.keys), state: stateOf(answer)});
  }
}

/** Returns whether there is a step to take back. */
export function canUndo() {
  return steps.length > 0;
}

/** Forgets all steps, after a change that they could not take back. */
export function forgetSteps() {
  steps.length = 0;
}

/** Takes back the last step, and returns the first answer that it had changed. */
export function undoStep() {
  const step = steps.pop();
  const earlier = steps.splice(0);  // the edits below are no step
  for (const [answer, {kept, last, state}] of step ?? []) {
    const wasSavedSince = versionsUpTo(latestUnder(answer.keys)) !== versionsUpTo(last);
    if (wasSavedSince) restate(answer, state);
    else remember(answer.keys[0], kept);
  }
  steps.splice(0, steps.length, ...earlier);
  return step?.keys().next().value;
}

/**
 * Makes a new version of a row that says this, since a sheet may have the version in between.
 * @param {Answer} answer
 * @param {State} state
 */
function restate(answer, state) {
  if (state.mark === null) erase(answer);
  else give(answer, state.ticks, state.offset);
  edit(answer, {comment: state.comment, line: state.line});
}
