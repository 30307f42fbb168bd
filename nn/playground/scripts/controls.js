// What the buttons do: each sends a command to worker.js, and its answer is drawn.
import { element, typed } from "../../../autograd/teach/pages/scripts/common/dom.js";

export class Controls {
  /** The latest answer. @type {View | undefined} */
  view;
  /** Who waits for each answer, in order. @type {((view: View) => void)[]} */
  #waiting = [];
  /** Stands for the training under way, so that one that was paused cannot go on. @type {symbol | null} */
  #run = null;
  #frame = 0;

  /** @param {string} script The worker's. @param {(view: View, isRunning: boolean) => void} display */
  constructor(script, display) {
    this.display = display;
    this.worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
    this.worker.onmessage = ({ data }) => this.#waiting.shift()?.(data);
    this.worker.onerror = ({ message }) => {
      const cause = message || "the page was not allowed to start a worker";
      element("message").textContent =
        `Training cannot run here: ${cause}. Save the page as a file, and open it in a recent browser.`;
    };
  }

  /** @param {Command} command @param {unknown} [argument] @returns {Promise<View>} */
  async send(command, argument) {
    document.body.ariaBusy = "true";
    this.worker.postMessage([command, argument]);
    const view = await new Promise((resolve) => this.#waiting.push(resolve));
    this.view = view;
    if (view.failure && command === "advance") this.#setRun(null);
    this.redraw();
    return view;
  }

  async toggle() {
    if (this.#run) return void this.pause();
    const run = Symbol();
    this.#setRun(run);
    while (this.#run === run) {
      const epochs = Number(typed("speed", HTMLSelectElement).value);
      await Promise.all([this.send("advance", epochs), new Promise(requestAnimationFrame)]);
    }
  }

  pause() {
    this.#setRun(null);
    return this.send("look");
  }

  step() {
    this.#setRun(null);
    this.send("step");
  }

  /** At the next frame, while the worker gets on with its next command. */
  redraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => {
      if (this.view) this.display(this.view, this.#run !== null);
      document.body.ariaBusy = String(this.#waiting.length > 0 && !this.#run);
    });
  }

  /** @param {symbol | null} run */
  #setRun(run) {
    this.#run = run;
    element("train").classList.toggle("running", run !== null);
    element("verb").textContent = run ? "Pause" : "Train";
  }
}
