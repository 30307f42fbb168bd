// Shows where a run of training has got to.
import { element, setText } from "../../../autograd/teach/pages/scripts/common/dom.js";
import { printed } from "../../../autograd/teach/pages/scripts/common/numerals.js";
import { drawCurves } from "./curves.js";
import { gradientBars } from "./gradients.js";
import { describeNetwork, drawNetwork } from "./network.js";
import { describePredictions, drawPredictions } from "./predictions.js";

/**
 * Fill in what never changes, and give the function that draws the rest.
 * @param {Setup} setup @param {import("./picker.js").Picker} picker
 */
export function displayOf(setup, picker) {
  const setGradients = gradientBars(setup.layers);
  element("optimizer").textContent = `${setup.optimizer},`;
  element("validation-key").hidden = !setup.machine.functions.validation;
  element("predictions-panel").hidden = setup.scene.kind === "none";
  describeNetwork(setup);
  describePredictions(setup);

  return (/** @type {View} */ view, /** @type {boolean} */ isRunning) => {
    const status = statusOf(view.measured, setup.batches, isRunning);
    element("status").textContent = status;
    if (!isRunning) setText("spoken", status); // or it would change too often for a screen reader
    setText("message", view.failure);
    picker.centres = drawPredictions(setup, view.predictions, picker.example);
    drawNetwork(setup, view.units);
    drawCurves(view.history);
    setGradients(view.gradients);
  };
}

/** @param {Measured} measured @param {number} batches In an epoch. @param {boolean} isRunning */
function statusOf({ steps, training, validation }, batches, isRunning) {
  const batch = isRunning ? 0 : steps % batches;
  const parts = [`epoch ${Math.floor(steps / batches)}${batch ? ` + ${batch}/${batches}` : ""}`];
  parts.push(`loss ${printed(training.loss)}`);
  if (!Number.isNaN(training.accuracy)) parts.push(`accuracy ${percent(training.accuracy)}`);
  if (!Number.isNaN(validation.loss)) {
    const { loss, accuracy } = validation;
    parts.push(`validation ${Number.isNaN(accuracy) ? printed(loss) : percent(accuracy)}`);
  }
  return parts.join(" · ");
}

/** A percentage that says 100% only if all are right. @param {number} share */
const percent = (share) => `${Math.min(Math.round(100 * share), share < 1 ? 99 : 100)}%`;
