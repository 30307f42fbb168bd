// Reads a playground's setup and some batches, trains on them as the page does, and writes the outcome.

import { json } from "node:stream/consumers";
import { load } from "../../autograd/teach/pages/scripts/common/machine.js";
import { Trainer } from "../../nn/playground/scripts/trainer.js";
import { weightsFile } from "../../nn/playground/scripts/weights.js";

const { setup, batches, rate, renew } = await json(process.stdin);
const trainer = new Trainer(setup, await load(setup.machine));
if (rate) trainer.setRate(rate);
if (renew) trainer.renew();
trainer.reset();
for (const rows of batches) trainer.step(Int32Array.from(rows));

const view = trainer.view(false);
const outcome = {
  ...view.measured,
  gradients: view.gradients,
  predictions: view.predictions,
  units: view.units,
  file: Buffer.from(await weightsFile(setup, view).arrayBuffer()).toString("base64"),
  ownBatches: Array.from({ length: 2 * setup.batches }, () => [...trainer.batches.next().value]),
};
console.log(JSON.stringify(outcome, (_, x) => (ArrayBuffer.isView(x) ? [...x] : x)));
