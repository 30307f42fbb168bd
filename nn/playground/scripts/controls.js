// What the buttons do, and the loop that trains between two redraws.
import { element, typed } from "../../../autograd/teach/pages/scripts/dom.js";
import { displayOf } from "./display.js";
import { Divergence } from "./trainer.js";

const MILLISECONDS_OF_TRAINING = 10; // in a frame, so that the page stays responsive

export class Controls {
  /** The request for the next frame, or 0 if paused. */
  frame = 0;
  hasFailed = false;

  /** @param {import("./trainer.js").Trainer} trainer */
  constructor(trainer) {
    this.trainer = trainer;
    this.display = displayOf(trainer);
  }

  toggle() {
    if (this.frame) return this.pause();
    this.#setRunning(true);
    if (this.hasFailed) this.reset();
  }

  pause() {
    this.#setRunning(false);
    this.redraw();
    this.#announce();
  }

  step() {
    if (this.hasFailed) this.reset();
    this.#setRunning(false);
    this.#attempt(() => this.trainer.step());
    this.#announce();
  }

  reset() {
    this.#restart(() => this.trainer.reset());
  }

  renew() {
    this.#restart(() => this.trainer.renew());
  }

  redraw() {
    this.#attempt(() => {});
  }

  /** @param {() => void} start */
  #restart(start) {
    this.hasFailed = false;
    element("message").textContent = "";
    this.#attempt(start);
    this.#announce();
  }

  /** @param {boolean} isRunning */
  #setRunning(isRunning) {
    cancelAnimationFrame(this.frame);
    this.frame = isRunning ? requestAnimationFrame(() => this.#advance()) : 0;
    element("train").classList.toggle("running", isRunning);
    element("verb").textContent = isRunning ? "Pause" : "Train";
  }

  #advance() {
    const { trainer } = this;
    const goal = trainer.epoch + Number(typed("speed", HTMLSelectElement).value);
    const deadline = performance.now() + MILLISECONDS_OF_TRAINING;
    this.frame = requestAnimationFrame(() => this.#advance());
    this.#attempt(() => {
      do trainer.step();
      while (trainer.epoch < goal && performance.now() < deadline);
    });
  }

  /** Do something and show the outcome, or else stop and say why. @param {() => void} action */
  #attempt(action) {
    try {
      action();
      this.display(this.frame !== 0);
    } catch (error) {
      this.hasFailed = true;
      this.#setRunning(false);
      element("message").textContent =
        error instanceof Divergence
          ? "Training diverged: the loss is no longer a finite number. These are the last weights " +
            "for which it was. Lower the learning rate, then press Train to start again."
          : `Training stopped: ${error instanceof Error ? error.message : error}.`;
      this.trainer.recover();
      this.display(false);
    }
  }

  /** The status changes too often for a screen reader to follow it. */
  #announce() {
    element("spoken").textContent = element("status").textContent;
  }
}
