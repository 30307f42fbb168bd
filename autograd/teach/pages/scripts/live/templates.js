// Fills in the gaps that Python left in a step's text, for the numbers of the moment.
/** @import { Numbers } from "./numbers.js" */
import { printed, rounded } from "../common/numerals.js";
import { Digits } from "./digits.js";

const SAME = 1e-3; // a reading that is further than this from the result is not a way to find it

/** @type {(template: string, digits: Digits) => string} */
export function filled(template, digits) {
  const pieces = template.split("\0");
  return pieces.map((piece, i) => (i % 2 ? part(piece, digits) : piece)).join("");
}

/** @type {(gap: string, digits: Digits) => string} */
function part(gap, digits) {
  const [index, numeral] = gap.split(" ").map(Number);
  const { numbers } = digits;
  const [kind, subject, ...options] = numbers.workings.parts[index];
  if (kind === "spelling")
    return spelt(printed(numbers.value(numeral), digits.of(numeral)), options);
  const choices = {
    either: () => (numbers.slots[subject] ? 0 : 1),
    sign: () => (numbers.value(subject) < 0 ? 0 : 1),
    verdict: () => digits.verdicts.get(subject) ?? 0,
  };
  return filled(options[choices[kind]()], digits);
}

/**
 * A number in some markup, which has spelt 7, −7, 7e9, −7e9, 7e−9, −7e−9, ∞ and −∞.
 * @type {(text: string, spellings: string[]) => string}
 */
function spelt(text, spellings) {
  const [mantissa, power] = text.split("e");
  const shape = text.endsWith("∞") ? 3 : !power ? 0 : power.startsWith("−") ? 2 : 1;
  const spelling = spellings[2 * shape + Number(text.startsWith("−"))];
  return spelling.replace(/[79]/g, (x) => (x === "7" ? mantissa : power).replace("−", ""));
}

/** Without the stops of the sentences that were left out. @param {string} spoken */
const tidied = (spoken) => spoken.replace(/[\s,.]*([.?])(?= |$)/g, "$1").replace(/ +/g, " ");

/**
 * The text of a step, and its question.
 * @type {(step: LiveStep, numbers: Numbers) => Wording}
 */
export function wordingOf(step, numbers) {
  const digits = new Digits(numbers, step.equations);
  const [title, formula, notes, spoken] = [step.title, step.formula, step.notes, step.spoken].map(
    (template) => filled(template, digits),
  );
  return {
    title,
    formula: formula.replaceAll('<math displaystyle="true"></math>', ""),
    notes: notes.replaceAll("<p></p>", ""),
    spoken: tidied(spoken),
    question: step.question && questionOf(step.question, digits),
  };
}

/**
 * An answer is right if it is exact, or follows from the digits in the formula or on the cards.
 * @type {(asked: LiveQuestion, digits: Digits) => Question | null}
 */
function questionOf({ prompt, spoken, shape, answer }, digits) {
  const text = { prompt, shape, spoken: tidied(filled(spoken, digits)) };
  if (!answer) return { ...text, answers: [], change: 0, total: null };
  const { numbers } = digits;
  const [exact, change] = [numbers.value(answer.shown), numbers.slots[answer.change]];
  if (!Number.isFinite(exact)) return null;

  const answers = [exact, digits.seen(answer.shown)];
  for (const side of answer.readings) {
    const [whole] = numbers.work(side, (x) => numbers.value(x));
    if (!(Math.abs(whole - exact) <= SAME * Math.abs(exact))) continue;
    const onCards = numbers.work(side, (x) => rounded(numbers.value(x), numbers.usualDigits(x)));
    answers.push(...onCards.filter(Number.isFinite));
  }
  const total = answer.total === null ? null : numbers.slots[answer.total];
  return { ...text, answers, change, total };
}
