// Times an exported training step, and gives the first losses too.
import { load } from "../../autograd/teach/pages/scripts/common/machine.js";

const WARM_UP = 0.5; // seconds, for the browser to start and to replace its quick first compilation

export async function measure({ exported, batches, seconds }) {
  const { args, results, run } = (await load(exported)).functions.step;
  const arrays = batches.map((batch) => batch.map((x, i) => args[i].constructor.from(x)));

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
  return { losses, perStep: timePerStep(seconds) };
}
