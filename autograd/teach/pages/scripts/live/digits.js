// Chooses the digits of equations, so that working what is printed gives what is printed.
// The rule is that of autograd/notation/equations.py, and the working is done in WebAssembly.
/** @import { Numbers } from "./numbers.js" */
import {
  DIGITS,
  LONGEST_TYPED,
  MOST_DIGITS,
  isExact,
  reliableDigits,
  rounded,
} from "../common/numerals.js";

const [TRUE, ROUGH, UNWORKABLE] = [0, 1, 2]; // the verdicts, in the order of a template's options
const TIE = 1e-13; // so near to halfway, a calculator may round the other way
const ROUNDING = 1e-5; // a generous error for float32, relative to the operands

/** The digits of each numeral in some equations, and the verdict on each. */
export class Digits {
  /** @type {Map<number, number>} By numeral, where they are not the usual ones. */
  chosen = new Map();
  /** @type {Map<number, number>} By equation. */
  verdicts = new Map();

  /**
   * @param {Numbers} numbers
   * @param {number[]} equations
   */
  constructor(numbers, equations) {
    this.numbers = numbers;
    for (const i of equations) this.verdicts.set(i, this.balance(numbers.workings.equations[i]));
  }

  /** @param {number} numeral */
  of(numeral) {
    return this.chosen.get(numeral) ?? this.numbers.usualDigits(numeral);
  }

  /** The number that a reader sees. @param {number} numeral */
  seen(numeral) {
    return rounded(this.numbers.value(numeral), this.of(numeral));
  }

  /**
   * What a calculator gives for each piece of a side, from the digits that are shown.
   * An `error` makes the side's numbers too high and too low by turns, by that share.
   * @param {Side} side
   */
  worked(side, error = 0) {
    return this.numbers.work(side, (numeral, i) => this.seen(numeral) * (1 + error * (-1) ** i));
  }

  /** Chooses the digits of one equation, and gives the verdict on it. @param {Equation} equation */
  balance({ sides, result, holds }) {
    const { numbers } = this;
    if (holds !== null && !numbers.slots[holds]) return UNWORKABLE;
    if (result === null || !sides.length) return TRUE;
    const operands = sides.flatMap((side) => side.numerals);
    if (!operands.every((numeral) => Number.isFinite(numbers.value(numeral)))) return TRUE;

    // One more digit settles a tie. Fewer are for a result that its operands cannot bear out.
    const usual = this.of(result);
    const fewer = Array.from({ length: usual - DIGITS }, (_, i) => usual - 1 - i);
    for (const digits of [usual, usual + 1, ...fewer]) {
      for (const numeral of operands) this.chosen.delete(numeral);
      this.chosen.set(result, digits);
      const isTrue = (/** @type {number} */ i) => this.lengthen(sides[i], sides[i + 1], result);
      if ([...sides.keys()].reverse().every(isTrue)) return TRUE;
    }

    this.chosen.delete(result);
    for (const numeral of operands) this.atLeast(numeral, MOST_DIGITS);
    const [worked] = this.worked(sides[0]);
    const scale = Math.max(...[result, ...sides[0].numerals].map((x) => Math.abs(this.seen(x))));
    const error = Math.abs(worked - numbers.value(result));
    return Number.isFinite(error) && error <= ROUNDING * scale ? ROUGH : UNWORKABLE;
  }

  /**
   * Gives `side` the fewest digits that lead to both the side after it and the result, if any do.
   * @type {(side: Side, following: Side | undefined, result: number) => boolean}
   */
  lengthen(side, following, result) {
    const goals = [[0, result], ...(following ? this.stages(side, following) : [])];
    for (let least = DIGITS; least <= MOST_DIGITS; least++) {
      for (const numeral of side.numerals) this.atLeast(numeral, least);
      // With so many digits, the error of storing them in binary could decide the outcome.
      const errors = least > LONGEST_TYPED ? [Number.EPSILON, -Number.EPSILON] : [0];
      const gives = (/** @type {number[]} */ pieces) =>
        pieces.length && goals.every(([i, goal]) => this.roundsTo(pieces[i], goal));
      if (errors.every((error) => gives(this.worked(side, error)))) return true;
    }
    return !side.pieces.length; // it cannot be checked, but with all of its digits it is true
  }

  /**
   * Each numeral of the `following` side, after the piece of `side` that has its value.
   * @type {(side: Side, following: Side) => number[][]}
   */
  stages(side, following) {
    const pieces = this.numbers.work(side, (numeral) => this.numbers.value(numeral));
    return following.numerals.flatMap((numeral) => {
      const x = this.numbers.value(numeral);
      const errors = pieces.map((piece) => (Number.isNaN(piece) ? Infinity : Math.abs(piece - x)));
      const least = Math.min(...errors);
      return least <= Math.abs(x) / 10 ? [[errors.indexOf(least), numeral]] : [];
    });
  }

  /** @type {(numeral: number, least: number) => void} */
  atLeast(numeral, least) {
    const [x, digits] = [this.numbers.value(numeral), this.of(numeral)];
    if (isExact(x, digits)) return;
    this.chosen.set(numeral, Math.max(digits, Math.min(least, reliableDigits(x))));
  }

  /** @type {(worked: number, goal: number) => boolean} */
  roundsTo(worked, goal) {
    const ends = [1 - TIE, 1 + TIE].map((factor) => rounded(worked * factor, this.of(goal)));
    return ends.every((x) => Object.is(x + 0, this.seen(goal) + 0));
  }
}
