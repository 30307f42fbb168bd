// The data that stepper.py writes into the page. Cards and edges go by their ids in the SVG.

interface Lesson {
  levels: Level[]; // from fine to coarse
  first: number; // the level that the page opens on
  phases: Record<string, string>; // their headings
  workings: Workings | null; // if the page is live
  recorded: Record<string, string>; // the text of each placeholder in the pictures, at first
}

interface Level {
  key: string; // in a link
  name: string; // in the menu
  svg: string;
  ends: Record<string, [source: string, target: string]>; // of each edge
  steps: Step[];
  live: LiveLevel | null;
}

/** All of a step that depends on the numbers. */
interface Wording {
  title: string; // HTML, like the next two
  formula: string;
  notes: string;
  spoken: string; // all three, in words
  question: Question | null;
}

interface Step extends Wording {
  phase: string;
  kind: string;
  list: boolean; // whether the formula is several separate equations
  cards: string[]; // those that the step is about
  via: string | null; // the card that the gradient comes back through
  edges: string[];
  gradients: Record<string, true | string>; // that it writes: the final one, or a sum so far
  counterparts: number[]; // the index of the nearest step, at each level
  table: number[]; // earlier steps whose formulas are shown again, two to a row
}

interface Question {
  prompt: string; // HTML
  spoken: string; // the step without its answers, and then the prompt
  shape: number[] | null; // the answer, if the result is an array
  answers: number[]; // otherwise the exact result, and what the numbers on screen lead to
  change: number; // the size of what the step changes, by which an error is measured
  total: number | null; // the running sum, which a reader may give in place of what is added
}

/** Where the reader is. */
interface Place {
  level: number;
  index: number;
  isPredicting: boolean;
}

// What a live page has besides. A given is a number that the reader can change, and a slot is a
// number's place in a sheet. A numeral is one place on the page where a slot is printed, and
// a template is text with gaps, each of which a `Part` fills.

interface Workings {
  machine: import("./common/machine.js").Exported;
  sheets: Layout[]; // the graph's, and then one for the sides of equations
  numerals: [slot: number, leastDigits: number, places: number | null][]; // the second is a slot too
  parts: Part[];
  equations: Equation[];
  givens: number[]; // slots, like all that follow
  rate: number;
  shared: number; // the givens from here on are those of one level only
  nudged: { from: number; to: number; before: number; slope: number };
  outside: (number | null)[]; // the givens that a message sets
}

interface Layout {
  name: string; // of the function
  size: number;
  inputs: number[]; // the first slot of each argument
  results: number[];
}

type Change = [slot: number, value: number];

/**
 * The spellings of a number, or a choice among templates: by the truth of a
 * slot, the sign of a numeral, or the verdict on an equation.
 */
type Part = [kind: "spelling" | "either" | "sign" | "verdict", subject: number, ...string[]];

interface Equation {
  sides: Side[]; // those that are arithmetic
  result: number | null; // a numeral, unless it is an array
  holds: number | null; // the slot that says whether its formula suits the numbers
}

interface Side {
  numerals: number[];
  inputs: number[]; // the slots that they go into
  pieces: number[]; // those of the whole and then of its parts; none if it cannot be worked
}

interface LiveLevel {
  steps: LiveStep[];
  givens: Given[];
  moves: [weight: number, next: number][]; // slots
  locals: Record<string, number>; // the slot of each edge's local derivative
  result: { slot: number; equations: number[]; value: Line; real: Line; predicted: Line } | null;
}

type Line = [html: string, spoken: string]; // templates

interface Given {
  name: string;
  slot: number;
  slope: number | null; // the slot of its gradient
}

/** The text is in templates. */
interface LiveStep extends Omit<Wording, "question"> {
  equations: number[];
  size: number | null; // the slot of its result's norm
  question: LiveQuestion | null;
}

interface LiveQuestion extends Pick<Question, "prompt" | "spoken" | "shape"> {
  answer?: { shown: number; readings: Side[]; change: number; total: number | null };
}
