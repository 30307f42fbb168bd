// The data that stepper.py writes into the page. Cards and edges go by their ids in the SVG.

interface Lesson {
  levels: Level[]; // from fine to coarse
  first: number; // the level that the page opens on
  phases: Record<string, string>; // their headings
}

interface Level {
  key: string; // in a link
  name: string; // in the menu
  svg: string;
  ends: Record<string, [source: string, target: string]>; // of each edge
  steps: Step[];
}

interface Step {
  phase: string;
  kind: string;
  title: string; // HTML, like the next two
  formula: string;
  notes: string;
  spoken: string; // all three, in words
  list: boolean; // whether the formula is several separate equations
  cards: string[]; // those that the step is about
  via: string | null; // the card that the gradient comes back through
  edges: string[];
  gradients: Record<string, true | string>; // that it writes: the final one, or a sum so far
  counterparts: number[]; // the index of the nearest step, at each level
  table: number[]; // earlier steps whose formulas are shown again, two to a row
  question: Question | null;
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
