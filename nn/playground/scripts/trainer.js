// A run of training. It calls the functions of functions.py, and keeps what they give.
import { batchesOf } from "./batches.js";

const MOST_HISTORY = 1000; // then every other epoch is forgotten
const SLOW_MEASURE = 5; // milliseconds, from which a run is measured less often than each epoch
const REST = 10; // how many times as long as such a measure took, before the next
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
  /** The time until which measuring would take too much from training. */
  restsUntil = 0;

  /** @param {Setup} setup @param {import("../../../autograd/teach/pages/scripts/common/machine.js").Machine} machine */
  constructor(setup, machine) {
    this.setup = setup;
    this.machine = machine;
    this.rate = setup.rates[0];
    this.batches = batchesOf(setup);
    this.weights = setup.state.map((name) => machine.values[`state ${name}`]);
    this.measured = this.#measure();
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
    this.measured = this.#measure();
  }

  renew() {
    this.draws = this.machine.functions.renew.args.map((x) => Array.from(x, Math.random));
    this.reset();
  }

  /** Train on one batch. @param {Int32Array} rows */
  step(rows = this.batches.next().value) {
    this.#train(rows);
    this.steps++;
    if (this.steps % (this.setup.batches * this.epochsPerRecord) === 0) this.#update(true);
  }

  /** All that the page draws. @param {boolean} isRunning @returns {View} */
  view(isRunning) {
    this.#update(isRunning);
    const { measured, history, gradients } = this;
    const [predictions, units] = [this.#results("predictions"), this.#results("units")];
    const weights = this.weights.map((x) => x.slice());
    return { measured, history, gradients, predictions, units, weights, failure: "" };
  }

  /** @param {boolean} mayRest */
  #update(mayRest) {
    if (this.measured.steps === this.steps) return;
    if (!mayRest || performance.now() >= this.restsUntil) this.measured = this.#measure();
  }

  /** The loss and the accuracy over all the data, in eval mode. @returns {Measured} */
  #measure() {
    const start = performance.now();
    const [training, validation] = ["training", "validation"].map((name) => {
      const results = name in this.machine.functions ? this.#call(name) : [];
      const [loss = NaN, accuracy = NaN] = results.map((x) => x[0]);
      if (results.length && !Number.isFinite(loss)) throw new Divergence();
      return { loss, accuracy };
    });
    const took = performance.now() - start;
    this.restsUntil = took < SLOW_MEASURE ? 0 : start + (1 + REST) * took;
    this.#record(training.loss, validation.loss);
    return { steps: this.steps, training, validation };
  }

  /** @param {"units" | "predictions"} name @returns {Results} */
  #results(name) {
    const keys = this.setup.results[name];
    const arrays = keys.length ? this.#call(name) : [];
    return Object.fromEntries(keys.map((key, i) => [key, arrays[i].slice()]));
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
      throw Math.abs(this.#measure().training.loss) > HUGE_LOSS ? new Divergence() : error;
    }
    this.gradients = results.map((x) => x[0]);
  }

  /** @param {number} training @param {number} validation */
  #record(training, validation) {
    const last = this.history.at(-1);
    if (last && this.epoch < Math.floor(last.epoch) + this.epochsPerRecord) return;
    this.history.push({ epoch: this.steps / this.setup.batches, training, validation });
    if (this.history.length > MOST_HISTORY) {
      this.history = this.history.filter((_, i) => i % 2 === 0);
      this.epochsPerRecord *= 2;
    }
  }
}
