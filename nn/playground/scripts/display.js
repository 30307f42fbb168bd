// Shows where a run of training has got to.
import { element } from "../../../autograd/teach/pages/scripts/dom.js";
import { drawCurves } from "./curves.js";
import { gradientBars } from "./gradients.js";
import { describeNetwork, drawNetwork } from "./network.js";
import { percent, printed } from "./numbers.js";
import { describePredictions, drawPredictions } from "./predictions.js";

/** Fill in what never changes, and give the function that draws the rest. @param {import("./trainer.js").Trainer} trainer */
export function displayOf(trainer) {
  const { setup } = trainer;
  const setGradients = gradientBars(setup.layers);
  element("optimizer").textContent = `${setup.optimizer},`;
  element("validation-key").hidden = !setup.machine.functions.validation;
  element("predictions-panel").hidden = setup.scene.kind === "none";
  describeNetwork(setup);

  return (/** @type {boolean} */ isRunning) => {
    const { training, validation } = trainer.measure();
    const batch = isRunning ? 0 : trainer.steps % setup.batches;
    const parts = [`epoch ${trainer.epoch}${batch ? ` + ${batch}/${setup.batches}` : ""}`];
    parts.push(`loss ${printed(training.loss)}`);
    if (!Number.isNaN(training.accuracy)) parts.push(`accuracy ${percent(training.accuracy)}`);
    if (!Number.isNaN(validation.loss)) {
      const { loss, accuracy } = validation;
      parts.push(`validation ${Number.isNaN(accuracy) ? printed(loss) : percent(accuracy)}`);
    }
    element("status").textContent = parts.join(" · ");

    setGradients(trainer.gradients);
    describePredictions(setup.scene);
    drawPredictions(setup.scene, trainer.results("predictions"));
    drawNetwork(setup, trainer.results("units"));
    drawCurves(trainer.history);
  };
}
