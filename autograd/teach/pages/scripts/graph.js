// The picture at one step. Its layout never changes: a step only lights parts and reveals numbers.
import { addTail } from "./arrows.js";
import { fitToCards } from "./lettering.js";

const AGAINST_THE_FLOW = ["backward", "paths"]; // the phases whose arrows point back

export class Graph {
  /** @type {Map<string, SVGGElement>} Cards and edges, by id. */
  parts = new Map();
  /** @type {Map<SVGTextElement, string>} What each text says once the pass is over. */
  finals = new Map();

  /**
   * @param {HTMLElement} frame
   * @param {Level} level
   */
  constructor(frame, level) {
    this.frame = frame;
    this.level = level;
    frame.innerHTML = level.svg;
    for (const group of frame.querySelectorAll("g")) {
      if (group.matches(".node, .edge")) this.parts.set(group.dataset.id ?? "", group);
    }
    for (const text of frame.querySelectorAll("text")) this.finals.set(text, text.textContent);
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
      for (const text of part.querySelectorAll("text")) {
        const wording = wordingOf(text, this.finals.get(text) ?? "", id, known);
        text.classList.toggle("unknown", wording === null);
        if (wording === null || wording === text.textContent) continue;
        text.textContent = wording;
        changed.push(text);
      }
    }
    fitToCards(changed);
  }

  fitText() {
    fitToCards([...this.finals.keys()]);
  }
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
function wordingOf(text, final, id, known) {
  if (text.matches(".value, .computed")) return known.values.has(id) ? final : null;
  if (text.matches(".local")) return known.edges.has(id) ? final : null;
  if (text.matches(".note") && known.secretShapes.includes(id)) return null;
  if (!text.matches(".grad")) return final;

  const gradient = known.gradients.get(id);
  if (gradient === true) return final;
  const mark = final.match(/^.+ (?=\S+$)/)?.[0]; // such as ∂; the entries of a matrix have none
  return mark && known.awaitsGradients ? mark + (gradient ?? "?") : null;
}
