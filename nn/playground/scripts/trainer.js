// A run of training. It calls the functions of functions.py, and keeps what they give.
import { batchesOf } from "./batches.js";

const MOST_HISTORY = 2000; // then every other epoch is forgotten
const HUGE_LOSS = 1e15; // from here, a step that fails is taken to have overflowed

export class Divergence extends Error {}

export class Trainer {
  steps = 0;
  /** @type {Epoch[]} */
  history = [];
  epochsPerRecord = 1;
  /** The size of each layer's gradient. @type {number[]} */
  gradients = [];
  /** The random numbers behind the starting weights, unless those are Python's. @type {number[][] | null} */
  draws = null;
  /** The weights as they last were with a finite loss. @type {Numbers[]} */
  sound = [];

  /** @param {Setup} setup @param {import("../../../autograd/teach/pages/scripts/machine.js").Machine} machine */
  constructor(setup, machine) {
    this.setup = setup;
    this.machine = machine;
    this.rate = setup.rates[0];
    this.batches = batchesOf(setup);
    this.weights = setup.state.map((name) => machine.values[`state ${name}`]);
  }

  get epoch() {
    return Math.floor(this.steps / this.setup.batches);
  }

  /** Groups keep the ratios between their rates. @param {number} rate That of the first group. */
  setRate(rate) {
    this.rate = rate;
    this.setup.rates.forEach((own, i, [first]) => {
      this.machine.values[`rate ${i}`][0] = first ? rate * (own / first) : own || rate;
    });
  }

  /** Go back to the starting weights and the optimizer's starting state, but keep the rate. */
  reset() {
    this.batches = batchesOf(this.setup);
    this.#rewind();
    this.#train(batchesOf(this.setup).next().value); // only to have gradients to show
    this.#rewind();
    this.steps = 0;
    this.history = [];
    this.epochsPerRecord = 1;
    this.#record();
  }

  renew() {
    this.draws = this.machine.functions.renew.args.map((x) => Array.from(x, Math.random));
    this.reset();
  }

  /** Train on one batch. @param {Int32Array} rows */
  step(rows = this.batches.next().value) {
    this.#train(rows);
    this.steps++;
    if (this.steps % (this.setup.batches * this.epochsPerRecord) === 0) this.#record();
  }

  /** The loss and the accuracy as they are now, in eval mode. What is not measured is NaN. */
  measure() {
    const [training, validation] = ["training", "validation"].map((name) => {
      const results = name in this.machine.functions ? this.#call(name) : [];
      const [loss = NaN, accuracy = NaN] = results.map((x) => x[0]);
      if (results.length && !Number.isFinite(loss)) throw new Divergence();
      return { loss, accuracy };
    });
    this.sound = this.weights.map((x) => x.slice());
    return { training, validation };
  }

  /** Go back to the last weights that gave a finite loss. The optimizer's state stays spoilt. */
  recover() {
    this.sound.forEach((x, i) => this.weights[i].set(x));
  }

  /** @param {"units" | "predictions"} name @returns {Results} */
  results(name) {
    const keys = this.setup.results[name];
    const arrays = keys.length ? this.#call(name) : [];
    return Object.fromEntries(keys.map((key, i) => [key, arrays[i]]));
  }

  /** @param {string} name */
  #call(name) {
    try {
      this.machine.functions[name].run();
    } catch (error) {
      throw this.weights.some((x) => x.includes(NaN)) ? new Divergence() : error;
    }
    return this.machine.functions[name].results;
  }

  #rewind() {
    this.machine.reset();
    this.setRate(this.rate);
    if (!this.draws) return;
    this.draws.forEach((x, i) => this.machine.functions.renew.args[i].set(x));
    this.#call("renew");
  }

  /** @param {Int32Array} rows */
  #train(rows) {
    const { args, results, run } = this.machine.functions[`train ${rows.length}`];
    this.machine.functions.training.args.forEach((all, part) => {
      const [batch, width] = [args[part], all.length / this.setup.examples];
      for (let i = 0; i < rows.length; i++) {
        for (let k = 0; k < width; k++) batch[i * width + k] = all[rows[i] * width + k];
      }
    });
    try {
      run();
    } catch (error) {
      throw Math.abs(this.measure().training.loss) > HUGE_LOSS ? new Divergence() : error;
    }
    this.gradients = results.map((x) => x[0]);
  }

  #record() {
    const { training, validation } = this.measure();
    this.history.push({ epoch: this.epoch, training: training.loss, validation: validation.loss });
    if (this.history.length > MOST_HISTORY) {
      this.history = this.history.filter((_, i) => i % 2 === 0);
      this.epochsPerRecord *= 2;
    }
  }
}
