// The numbers of a live page: the givens as the reader has set them, and all that follows.
import { load } from "../common/machine.js";
import { digitsFor, reliableDigits, typedDigits } from "../common/numerals.js";
import { Sheet } from "./sheet.js";

/** @param {Workings} workings */
export async function loadNumbers(workings) {
  const machine = await load(workings.machine);
  const [sheet, calculator] = workings.sheets.map((layout) => new Sheet(machine, layout));
  return new Numbers(workings, sheet, calculator);
}

export class Numbers {
  /**
   * @param {Workings} workings
   * @param {Sheet} sheet
   * @param {Sheet} calculator For the sides of equations.
   */
  constructor(workings, sheet, calculator) {
    this.workings = workings;
    this.sheet = sheet;
    this.calculator = calculator;
    this.slots = sheet.slots;
    /** @type {Map<number, number>} Each given, by its slot, as Python recorded it. */
    this.recorded = new Map(workings.givens.map((slot) => [slot, this.slots[slot]]));
    /** What "Reset" goes back to. */
    this.first = new Map(this.recorded);
  }

  /** The givens that are no longer as they were recorded. @returns {Change[]} */
  get changes() {
    const changed = [...this.recorded].filter(([slot, x]) => !Object.is(this.slots[slot], x));
    return changed.map(([slot]) => [slot, this.slots[slot]]);
  }

  /** Goes to the recorded numbers but for these, from a link. @param {Change[]} changes */
  restore(changes) {
    const known = changes.filter(([slot, x]) => this.recorded.has(slot) && !Number.isNaN(x));
    this.sheet.set([...new Map([...this.recorded, ...known])]);
  }

  /** @param {number} numeral */
  value(numeral) {
    return this.slots[this.workings.numerals[numeral][0]];
  }

  /** Before any equation asks for more. A given is shown as it was typed. @param {number} numeral */
  usualDigits(numeral) {
    const [slot, least, places] = this.workings.numerals[numeral];
    const x = this.slots[slot];
    const typed = this.recorded.has(slot) ? typedDigits(x) : 0;
    return Math.max(typed, Math.min(this.slots[least], reliableDigits(x)), digitsFor(x, places));
  }

  /**
   * The pieces of a side, with `read(numeral)` for each of its numbers.
   * @type {(side: Side, read: (numeral: number, position: number) => number) => number[]}
   */
  work({ numerals, inputs, pieces }, read) {
    if (!pieces.length) return [];
    const isTaken = this.calculator.set(
      numerals.map((numeral, i) => [inputs[i], read(numeral, i)]),
    );
    return pieces.map((slot) => (isTaken ? this.calculator.slots[slot] : NaN));
  }
}
