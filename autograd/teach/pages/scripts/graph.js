// The picture at one step. Its layout never changes: a step only lights parts and reveals numbers.
/** @import { Numbers } from "./live/numbers.js" */
import { addTail } from "./arrows.js";
import { printed } from "./common/numerals.js";
import { fitToCards } from "./lettering.js";
import { patch } from "./patching.js";

const AGAINST_THE_FLOW = ["backward", "paths"]; // the phases whose arrows point back
const PLACEHOLDER = /¤(\d+)/; // of a numeral, on a live page
const NUMBERS = ".value, .grad, .local"; // the texts that hold no name

export class Graph {
  /** @type {Map<string, SVGGElement>} Cards and edges, by id. */
  parts = new Map();
  /** @type {Map<SVGTextElement, string>} What each text says once the pass is over. */
  finals = new Map();

  /**
   * @param {HTMLElement} frame
   * @param {Level} level
   * @param {Lesson["recorded"]} recorded
   * @param {Numbers | null} numbers
   */
  constructor(frame, level, recorded, numbers) {
    this.recorded = recorded;
    this.numbers = numbers;
    this.frame = frame;
    this.level = level;
    frame.innerHTML = level.svg;
    for (const group of frame.querySelectorAll("g")) {
      if (group.matches(".node, .edge")) this.parts.set(group.dataset.id ?? "", group);
    }
    for (const text of frame.querySelectorAll("text")) this.finals.set(text, text.textContent);
    const slots = new Set(level.live?.givens.map(({ slot }) => slot));
    for (const text of frame.querySelectorAll(":is(.parameter, .input) text.value")) {
      const slot =
        numbers?.workings.numerals[Number(text.textContent.match(PLACEHOLDER)?.[1])]?.[0];
      if (slot !== undefined && slots.has(slot)) text.setAttribute("data-slot", String(slot));
    }
  }

  /** Marks the given that is being changed. @param {number} [slot] */
  mark(slot) {
    for (const text of this.frame.querySelectorAll("[data-slot]")) {
      text.classList.toggle("chosen", text.getAttribute("data-slot") === String(slot));
    }
  }

  /** Marks the cards where a NaN began. @param {string[]} ids */
  blame(ids) {
    for (const [id, part] of this.parts) part.classList.toggle("faulty", ids.includes(id));
  }

  /**
   * `wording`, with a number for its placeholder: from `numbers`, or else as it was recorded.
   * @type {(wording: string, numbers: Numbers | null) => string}
   */
  withNumber(wording, numbers) {
    const text = wording.replace(PLACEHOLDER, (_, index) => {
      const numeral = Number(index);
      if (!numbers) return this.recorded[numeral];
      return printed(numbers.value(numeral), numbers.usualDigits(numeral));
    });
    return text.replace(/^× (−.*)/, "× ($1)");
  }

  /** @param {string[]} ids */
  find(ids) {
    return ids.flatMap((id) => this.parts.get(id) ?? []);
  }

  /**
   * The cards and edges that take part in a step.
   * @param {Step} step
   */
  litBy(step) {
    return this.find([...step.cards, ...step.edges.flatMap((id) => [id, ...this.level.ends[id]])]);
  }

  /** @type {(index: number, question: Question | null) => void} */
  show(index, question) {
    const step = this.level.steps[index];
    const known = knownAt(this.level.steps, index, question);
    const lit = new Set(this.litBy(step));
    const changedNumbers = this.numbers?.changes.length ? this.numbers : null;
    this.frame.classList.toggle("overview", step.list);
    this.frame.classList.toggle("reversed", AGAINST_THE_FLOW.includes(step.phase));
    this.find(step.edges).forEach(addTail);

    /** @type {SVGTextElement[]} */
    const changed = [];
    for (const [id, part] of this.parts) {
      part.classList.toggle("lit", lit.has(part));
      part.classList.toggle("crossed", known.edges.has(id));
      part.classList.toggle("target", step.cards.includes(id) && !step.list);
      part.classList.toggle("upstream", step.via === id);
      const local = this.level.live?.locals[id];
      if (this.numbers && local !== undefined) {
        part.classList.toggle("zero", this.numbers.slots[local] === 0);
      }
      for (const text of part.querySelectorAll("text")) {
        const final = this.finals.get(text) ?? "";
        const shown = visibleText(text, final, id, known);
        text.classList.toggle("unknown", shown === null);
        const before = text.textContent;
        if (!text.matches(NUMBERS) || (shown === null && !PLACEHOLDER.test(before))) continue;
        const wording = this.withNumber(shown ?? final, changedNumbers);
        if (wording === before) continue;
        write(text, wording);
        // Measuring is slow, and a text that fitted still does, unless it has grown.
        if (wording.length > before.length || text.hasAttribute("textLength")) changed.push(text);
      }
    }
    fitToCards(changed);
  }

  fitText() {
    fitToCards([...this.finals.keys()]);
  }
}

/**
 * Of a given, the number alone is underlined.
 * @type {(text: SVGTextElement, wording: string) => void}
 */
function write(text, wording) {
  if (!text.dataset.slot) return patch(text, [new Text(wording)]);
  const number = document.createElementNS("http://www.w3.org/2000/svg", "tspan");
  const start = wording.lastIndexOf(" ") + 1;
  number.textContent = wording.slice(start);
  patch(text, [new Text(wording.slice(0, start)), number]);
}

/**
 * Replays the steps so far, to find which numbers the reader may see.
 * @param {Step[]} steps
 * @param {number} index
 * @param {Question | null} question
 */
function knownAt(steps, index, question) {
  const step = steps[index];
  const done = steps.slice(0, question ? index : index + 1);
  const gradients = new Map(done.flatMap((each) => Object.entries(each.gradients)));
  const crossings = done.filter(
    ({ phase, kind }) => AGAINST_THE_FLOW.includes(phase) || kind === "tangent",
  );
  const edges = new Set(crossings.flatMap((each) => each.edges));
  // An earlier step may have put this one's answer in the picture already.
  if (question && step.phase === "paths") step.cards.forEach((id) => gradients.delete(id));
  if (question && step.phase === "backward") step.edges.forEach((id) => edges.delete(id));
  const values = new Set(done.flatMap((each) => each.cards));
  const secretShapes = question?.shape ? step.cards.filter((id) => !values.has(id)) : [];
  return { secretShapes, values, edges, gradients, awaitsGradients: step.phase !== "forward" };
}

/**
 * What a text of the part `id` says for now, or null if it is hidden.
 * @type {(text: Element, final: string, id: string, known: ReturnType<typeof knownAt>) => string | null}
 */
function visibleText(text, final, id, known) {
  if (text.matches(".value, .computed")) return known.values.has(id) ? final : null;
  if (text.matches(".local")) return known.edges.has(id) ? final : null;
  if (text.matches(".note") && known.secretShapes.includes(id)) return null;
  if (!text.matches(".grad")) return final;

  const gradient = known.gradients.get(id);
  if (gradient === true) return final;
  const mark = final.match(/^.+ (?=\S+$)/)?.[0]; // such as ∂; the entries of a matrix have none
  return mark && known.awaitsGradients ? mark + (gradient ?? "?") : null;
}
