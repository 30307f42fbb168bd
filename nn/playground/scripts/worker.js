// The thread that trains, so that no model is slow enough to hold up the page.
// Each message names a command, and is answered with a view of the run after it.
import { load } from "../../../autograd/teach/pages/scripts/common/machine.js";
import { Divergence, Trainer } from "./trainer.js";

const MILLISECONDS_OF_TRAINING = 10; // between two views
const DIVERGED =
  "Training diverged: the loss is no longer a finite number. The pictures are from before " +
  "that. Lower the learning rate, then press Train to start again.";

/** @type {Trainer} */
let trainer;
/** The latest view whose weights were measured to have a finite loss. @type {View} */
let sound;
let failure = "";

/** @type {Record<Command, (argument: any) => void | Promise<void>>} */
const commands = {
  async start(/** @type {Setup} */ setup) {
    trainer = new Trainer(setup, await load(setup.machine));
  },
  look() {},
  setRate: (/** @type {number} */ rate) => trainer.setRate(rate),
  reset() {
    failure = "";
    trainer.reset();
  },
  renew() {
    failure = "";
    trainer.renew();
  },
  step() {
    if (failure) commands.reset(null);
    trainer.step();
  },
  advance(/** @type {number} */ epochs) {
    if (failure) commands.reset(null);
    const goal = trainer.epoch + epochs;
    const deadline = performance.now() + MILLISECONDS_OF_TRAINING;
    do trainer.step();
    while (trainer.epoch < goal && performance.now() < deadline);
  },
};

/** @param {Command} command @param {unknown} argument @returns {Promise<View>} */
async function obey(command, argument) {
  try {
    await commands[command](argument);
    if (!failure) {
      const view = trainer.view(command === "advance");
      if (view.measured.steps === trainer.steps) sound = view;
      return view;
    }
  } catch (error) {
    if (!sound) throw error;
    const reason = error instanceof Error ? error.message : error;
    failure = error instanceof Divergence ? DIVERGED : `Training stopped: ${reason}.`;
  }
  return { ...sound, history: trainer.history, failure };
}

let queue = Promise.resolve();
onmessage = ({ data: [command, argument] }) => {
  queue = queue.then(async () => postMessage(await obey(command, argument))).catch(reportError);
};
