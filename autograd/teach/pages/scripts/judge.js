// Reads and judges an answer to "Predict first".
import { readNumber } from "./common/numerals.js";

const TOLERANCE = 0.02; // of what the step changes: people round as they work

/**
 * What is wrong with an answer, or null if it is right.
 * @type {(text: string, question: Question) => string | null}
 */
export function objectionTo(text, { shape, answers, change, total }) {
  if (shape) return objectionToShape(text, shape);
  const { value, rounding } = readNumber(text);
  if (!Number.isFinite(value)) return "Type a number, such as −0.5 or 1/2.";

  // A correct rounding is right too, unless it is so coarse that it hides the change.
  const slack = Math.max(TOLERANCE * change, Math.min(rounding, change / 4 || Infinity));
  /** @param {number} answer */
  const matches = (answer) => Math.abs(value - answer) <= slack;
  if (answers.some(matches)) return null;
  if (total !== null && matches(total)) return "That is the new total. What does this step add?";
  return answers.some((answer) => matches(-answer))
    ? "Not quite: check the sign."
    : "Not quite. Try again.";
}

/** @type {(text: string, shape: number[]) => string | null} */
function objectionToShape(text, shape) {
  const lengths = text.normalize("NFKC").match(/\d+/g);
  if (!lengths) return "Type a shape, such as 4×3.";
  return String(lengths) === String(shape) ? null : "Not that shape. Try again.";
}
