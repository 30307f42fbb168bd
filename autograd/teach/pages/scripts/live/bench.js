// The bench is the strip of controls on a live page. There the reader changes or nudges a given,
// asks for new ones, takes a step of gradient descent, or resets.
/** @import { Numbers } from "./numbers.js" */
/** @import { Reader } from "../reader.js" */
import { element, make, setText, typed } from "../common/dom.js";
import { parsed, printed, typedDigits } from "../common/numerals.js";
import { drawCurve } from "./curve.js";
import { Digits } from "./digits.js";
import { dealt, dragged, nudged } from "./moves.js";
import { filled } from "./templates.js";

const HINT = "Underlined numbers can be typed over or dragged.";
const UNREADABLE = "Type a number, such as −0.5 or 1/2, with no mark between thousands.";
const REFUSED = "An operation here does not accept those numbers, so they are left as they were.";
const LISTED_DIGITS = 6; // of a number that is too long to have been typed
const MOST_DEALS = 50; // tries at numbers within the domain

const menu = typed("given", HTMLSelectElement);
const amount = typed("amount", HTMLInputElement);
const rate = typed("rate", HTMLInputElement);

export class Bench {
  /** @type {number[]} The result before each of the latest steps. */
  losses = [];
  /** @type {"nudge" | "drag" | null} What the reader is doing, if its effect is being measured. */
  gesture = null;
  complaint = "";
  /** @type {LiveLevel | null} The level whose givens are in the menu. */
  listed = null;

  /**
   * @param {Reader} reader
   * @param {Numbers} numbers
   */
  constructor(reader, numbers) {
    this.reader = reader;
    this.numbers = numbers;
  }

  get level() {
    return /** @type {LiveLevel} */ (this.reader.level.live);
  }

  /** @returns {Given | undefined} */
  get given() {
    return this.level.givens[menu.selectedIndex];
  }

  /** @param {number} slot */
  choose(slot) {
    menu.value = String(slot);
    Object.assign(this, { gesture: null, complaint: "" });
    this.show();
  }

  // Changing numbers

  /** @type {(changes: Change[], gesture?: Bench["gesture"], losses?: number[]) => void} */
  change(changes, gesture = null, losses = []) {
    const isTaken = this.numbers.sheet.set(changes);
    this.complaint = isTaken ? "" : REFUSED;
    if (!isTaken) return this.show();
    Object.assign(this, { gesture, losses });
    this.reader.renumber();
  }

  /** @param {HTMLInputElement} field */
  read(field) {
    const x = parsed(field.value);
    this.gesture = null; // or `show` would write over a number that is only half typed
    if (field === rate && x >= 0) this.change([[this.numbers.workings.rate, x]], null, this.losses);
    else if (field === amount && this.given && !isNaN(x)) this.change([[this.given.slot, x]]);
    else {
      this.complaint = x < 0 ? "A learning rate cannot be negative." : UNREADABLE;
      this.show();
    }
  }

  /** Puts the number in use back in a field that was left unreadable. */
  finishTyping() {
    if (this.complaint === UNREADABLE)
      this.complaint = "That was no number, so the last one is kept.";
    this.show();
  }

  /**
   * Moves the chosen given, and measures the effect from where the gesture began.
   * @type {(gesture: "nudge" | "drag", to: (start: number, now: number) => number) => void}
   */
  move(gesture, to) {
    const { given, numbers } = this;
    if (!given) return;
    const { slots, workings } = numbers;
    const { from, before, slope } = workings.nudged;
    const { result } = this.level;
    /** @type {Change[]} */
    const start = [
      [from, slots[given.slot]],
      [before, result ? slots[result.slot] : 0],
      [slope, given.slope === null ? 0 : slots[given.slope]],
    ];
    if (this.gesture !== gesture) numbers.sheet.set(start);
    const x = to(slots[from], slots[given.slot]);
    /** @type {Change[]} */
    const end = [given.slot, workings.nudged.to].map((slot) => [slot, x]);
    this.change(end, gesture);
  }

  /** @param {number} direction 1 or −1 */
  nudge(direction) {
    this.move("nudge", (start, now) => nudged(start, now, direction));
  }

  /** @param {number} pixels */
  drag(pixels) {
    this.move("drag", (start) => dragged(start, pixels));
  }

  /** Picks random numbers for the givens that have gradients: others may be targets or masks. */
  deal() {
    const { sheet, slots, first } = this.numbers;
    const tracked = this.level.givens.filter(({ slope }) => slope !== null);
    const hand = tracked.length ? tracked : this.level.givens;
    const kept = hand.map(({ slot }) => /** @type {Change} */ ([slot, slots[slot]]));
    for (let deals = 0; deals < MOST_DEALS; deals++) {
      const isTaken = sheet.set(hand.map(({ slot }) => [slot, dealt(first.get(slot) ?? 0)]));
      if (isTaken && this.firstFault() < 0) return this.change([]);
    }
    sheet.set(kept);
    this.complaint = "No other numbers were found that stay within the domain.";
    this.show();
  }

  /** One step of gradient descent. The sheet has already worked out the new weights. */
  descend() {
    const { moves, result } = this.level;
    const { slots } = this.numbers;
    if (!result || !moves.length) return;
    const losses = [...this.losses, slots[result.slot]];
    this.change(
      moves.map(([weight, next]) => [weight, slots[next]]),
      null,
      losses,
    );
  }

  /** Starts afresh, when a link has brought other numbers. */
  forget() {
    Object.assign(this, { losses: [], gesture: null, complaint: "" });
  }

  reset() {
    this.change([...this.numbers.first]);
  }

  // Drawing

  /** The first step whose result is NaN or, failing that, infinite. Otherwise −1. */
  firstFault() {
    const sizes = this.level.steps.map(({ size }) =>
      size === null ? 0 : this.numbers.slots[size],
    );
    const first = sizes.findIndex(Number.isNaN);
    return first < 0 ? sizes.indexOf(Infinity) : first;
  }

  show() {
    const { level, numbers, reader } = this;
    if (this.listed !== level) this.list();
    element("editor").hidden = !this.given;
    element("rate-field").hidden = element("descend").hidden = !level.moves.length;
    if (this.given) write(amount, numbers.slots[this.given.slot], Boolean(this.gesture));
    write(rate, numbers.slots[numbers.workings.rate], false);
    reader.graph.mark(this.given?.slot);

    // While the reader is predicting, the result and the gradient would give answers away.
    const result = reader.place.isPredicting ? null : level.result;
    const digits = new Digits(numbers, result && this.gesture ? result.equations : []);
    const measures =
      this.given?.slope === null ? [result?.real] : [result?.real, result?.predicted];
    /** @type {(lines: (Line | undefined)[]) => string} */
    const asHtml = (lines) => lines.map((x) => filled(x?.[0] ?? "", digits)).join("<br>");
    /** @type {(lines: (Line | undefined)[]) => string} */
    const asSpeech = (lines) => lines.map((x) => filled(x?.[1] ?? "", digits)).join(" ");
    element("result").innerHTML = asHtml([result?.value]);
    drawCurve(result ? [...this.losses, numbers.slots[result.slot]] : []);

    const [message, fault] = [element("message"), this.firstFault()];
    const isMeasuring = result && this.gesture && !this.complaint && fault < 0;
    if (isMeasuring) message.innerHTML = asHtml(measures);
    else if (fault < 0 || this.complaint) message.textContent = this.complaint || HINT;
    else message.replaceChildren(...this.faultNotice(fault));
    message.className = this.complaint || fault >= 0 ? "wrong" : "";
    reader.graph.blame(level.steps[fault] ? reader.level.steps[fault].cards : []);

    const news = isMeasuring ? measures : this.losses.length ? [result?.value] : [];
    const heard = message.className ? message.textContent : asSpeech(news);
    setText("heard", heard);
  }

  /** Fills the menu with the givens of this level. */
  list() {
    const chosen = menu.value;
    menu.replaceChildren(...this.level.givens.map((x) => new Option(x.name, String(x.slot))));
    menu.value = chosen;
    menu.selectedIndex = Math.max(menu.selectedIndex, 0);
    this.listed = this.level;
    this.gesture = null;
  }

  /** @param {number} index Of the step at fault. */
  faultNotice(index) {
    const hasNoValue = Number.isNaN(this.numbers.slots[this.level.steps[index].size ?? 0]);
    const link = make("button", { onclick: () => this.reader.goTo(index) }, `step ${index + 1}`);
    const why = hasNoValue ? "an operation has no value at its input" : "a number becomes infinite";
    return [`${hasNoValue ? "The NaN" : "The ∞"} begins at `, link, `, where ${why}.`];
  }
}

/**
 * Shows `x` in a field, unless the reader is typing there.
 * @type {(field: HTMLInputElement, x: number, isMoved: boolean) => void}
 */
function write(field, x, isMoved) {
  if (field === document.activeElement && !isMoved) return;
  field.value = printed(x, Math.max(typedDigits(x), LISTED_DIGITS));
}
