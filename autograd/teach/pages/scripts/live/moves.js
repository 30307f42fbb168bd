// Where a given goes when it is nudged, dragged or dealt. Short numbers stay short.
import { LONGEST_TYPED, rounded } from "../common/numerals.js";

const PIXELS_PER_NOTCH = 4;

/** The place value of the second digit of `x`: 0.1 for 3.7. @param {number} x */
const notch = (x) => 10 ** (Math.floor(Math.log10(Math.abs(x) || 1)) - 1);

/** @type {(x: number, step: number) => number} */
const toNearest = (x, step) => rounded(Math.round(x / step) * step, LONGEST_TYPED) + 0;

/** @type {(start: number, now: number, direction: number) => number} */
export function nudged(start, now, direction) {
  const step = notch(start) / (Math.abs(start) < 1 && start ? 1 : 10);
  const x = now + direction * step;
  return rounded(now, LONGEST_TYPED) === now ? toNearest(x, step / 1e10) : x;
}

/** @type {(start: number, pixels: number) => number} */
export function dragged(start, pixels) {
  const step = notch(start);
  return toNearest(start + (step * pixels) / PIXELS_PER_NOTCH, step);
}

/** A number like `x`, and as easy to work with by hand. @param {number} x */
export function dealt(x) {
  const spread = 2 * Math.random() - 1;
  if (Number.isInteger(x) && Math.abs(x) < 10) return x + Math.round(2.5 * spread) || 1;
  return toNearest(x * (1 + spread / 2), notch(x));
}
