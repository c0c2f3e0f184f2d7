// The shapes that the marking page's modules share. marking_page.py writes the first five.

/** One thing that a marker can tick. One of a marker's own that has no words is deleted. */
interface Item {
  id: string;
  percent: number;
  text: string;
  html?: string; // only the instructor's have it
  at?: string; // when a marker added or last changed it
}

/** What can be ticked on a question, and what it is out of. */
interface Scheme {
  points: number;
  isCode: boolean;
  rubric: Item[];
  added: Item[];
}

interface Question extends Scheme {
  id: string;
  title: string;
  prompt: string;
  model: string;
}

/** One student's work on one question, with the marking that the ledger has for it. */
interface Answer extends State {
  question: string;
  student: number;
  keys: string[];
  keysOfEarlierAnswers: string[];
  work: string;
  merged: string[];
  hasMarks: boolean; // in the ledger, even if they wait
  rivals: Rival[];
  group: string; // the same for identical answers, or for functions with the same results
  // Of a written answer.
  html?: string;
  model?: string;
  source?: string;
  // Of a function.
  code?: Excerpt[];
  failure?: string;
  findings?: string;
  gradersMark?: number;
  isOptional?: boolean;
  passes?: boolean;
}

interface Data {
  course: string;
  assignment: string;
  sheet: string;
  questions: Question[];
  students: {id: string; name: string; number: number; cells: number[]; file: string[] | ""}[];
  cells: string[];
  answers: Answer[];
}

interface Place {
  cell: number;
  line: number;
  file: string;
}

interface Excerpt {
  place: Place;
  source: string;
}

/** What stands for an answer. The offset is what was typed beyond the worth of the ticks. */
interface State {
  mark: number | null;
  ticks: string[];
  offset: number;
  comment: string;
  line: string;
  note: string;
}

/** One of several marks that conflict. */
interface Rival {
  who: string;
  formerPoints: number | null; // if it was typed when the question had others
  mark: number | null;
  ticks: string[];
  comment: string;
}

/** A marker's change to one answer, as the row of a sheet that it will be saved as. */
interface Row {
  mark: number | string; // "" in a row that is only a comment, or "erase"
  out_of: number | string;
  rubric: string;
  added: string;
  comment: string;
  line: string;
  work: string;
  marker: string;
  at: string;
  replaces?: string;
  saved: boolean;
  hadComment?: boolean;
}

type SheetLine = Record<string, string>;

interface Loaded {
  key: string;
  row: Row;
  question: Question;
}

interface Asking {
  title: string;
  text: string;
  points: number | string | null; // null if none are asked for
  apply: (text: string) => string | void; // may return a complaint
}

/** The elements of written.html that are more than an HTMLElement, by their ids. */
interface Elements {
  question: HTMLSelectElement;
  bar: HTMLProgressElement;
  names: HTMLInputElement;
  down: HTMLInputElement;
  marker: HTMLInputElement;
  sheet: HTMLInputElement;
  mark: HTMLInputElement;
  comment: HTMLTextAreaElement;
  undo: HTMLButtonElement;
  file: HTMLAnchorElement;
  "prompt-box": HTMLDetailsElement;
  "ask-text": HTMLInputElement;
  "ask-points": HTMLInputElement;
  ask: HTMLDialogElement;
  list: HTMLDialogElement;
  whole: HTMLDialogElement;
  keys: HTMLDialogElement;
  [id: string]: HTMLElement;
}

/** From typeset.js, which comes with MathJax. */
declare function typeset(element: Element): Promise<void>;
