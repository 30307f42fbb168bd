// Picking an example, and opening the stepper on it at the current weights.
import { element, make, typed } from "../../../autograd/teach/pages/scripts/common/dom.js";

const REACH = 30; // pixels, from a click to the point that it picks

export class Picker {
  /** The number of the ringed example, from 0, or NaN if none can be picked. */
  example = NaN;
  /** Where each of the scene's points was last drawn. @type {number[][]} */
  centres = [];
  #field = typed("example", HTMLInputElement);
  /** @type {Walk | undefined} */
  #walk;

  /** @param {Setup} setup @param {() => void} redraw */
  constructor({ walk, scene }, redraw) {
    this.redraw = redraw;
    if (typeof walk === "string") {
      element("picker").hidden = true;
      Object.assign(element("no-walk"), { hidden: false, textContent: walk });
      return;
    }
    this.#walk = walk;
    this.example = 0;
    this.#field.max = String(walk.examples.length);
    this.#field.oninput = () => {
      if (this.#field.validity.valid) this.pick(this.#field.valueAsNumber - 1);
    };
    this.#field.onkeydown = (event) => {
      event.stopPropagation(); // what is typed here is no shortcut
      if (event.key !== "Enter") return;
      event.preventDefault(); // or it would go on to press the dialog's button
      element("walk").click();
    };
    element("predictions").style.cursor = scene.points.x.length ? "pointer" : "";
    element("predictions").onclick = ({ offsetX, offsetY }) => {
      const distances = this.centres.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
      const nearest = distances.indexOf(Math.min(...distances.filter((x) => x < REACH)));
      if (nearest >= 0) this.pick(scene.points.example[nearest]);
    };
  }

  /** Past either end, it goes round to the other. @param {number} example */
  pick(example) {
    if (!this.#walk) return;
    const count = this.#walk.examples.length;
    this.example = (example + count) % count;
    this.#field.valueAsNumber = this.example + 1;
    this.redraw();
  }

  /** @param {() => Promise<View>} pause Stops the training, and gives where it had got to. */
  async walk(pause) {
    if (!this.#walk || !this.#field.reportValidity()) return;
    const { weights, measured } = await pause();
    const numbers = [...weights, this.#walk.examples[this.example]].flatMap((x) => [...x]);
    const { theme } = document.documentElement.dataset;

    const frame = make("iframe", {
      title: "Backpropagation, step by step",
      srcdoc: this.#walk.page,
    });
    frame.onload = () => {
      frame.contentWindow?.postMessage({ numbers, theme }, "*");
      frame.focus();
    };
    const steps = `${measured.steps} step${measured.steps === 1 ? "" : "s"}`;
    element("walkthrough-title").textContent = `Example ${this.example + 1}, after ${steps}`;
    const dialog = typed("walkthrough", HTMLDialogElement);
    dialog.onkeydown = (event) => event.stopPropagation(); // the playground's keys rest meanwhile
    dialog.querySelector("iframe")?.remove();
    dialog.append(frame);
    dialog.showModal();
  }
}
