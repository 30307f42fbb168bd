// Times an exported training step. Reads the job as JSON, and writes the first losses and the time.

import { json } from "node:stream/consumers";
import { load } from "../../autograd/teach/pages/scripts/machine.js";

const WARM_UP = 0.1; // seconds, for the engine to replace its quick first compilation

const { exported, batches, seconds } = await json(process.stdin);
const { args, results, run } = (await load(exported)).functions.step;
const arrays = batches.map((batch) => batch.map((numbers, i) => args[i].constructor.from(numbers)));

function step([x, y]) {
  args[0].set(x);
  args[1].set(y);
  run();
  return results[0][0];
}

function timePerStep(duration) {
  const start = performance.now();
  for (let rounds = 1; ; rounds++) {
    arrays.forEach(step);
    const elapsed = (performance.now() - start) / 1000;
    if (elapsed >= duration) return elapsed / (rounds * arrays.length);
  }
}

const losses = arrays.map(step);
timePerStep(WARM_UP);
console.log(JSON.stringify({ losses, perStep: timePerStep(seconds) }));
