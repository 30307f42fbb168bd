// The small plot of the loss, as the reader takes steps.
import { typed } from "../common/dom.js";
import { printed } from "../common/numerals.js";

const plot = typed("curve", SVGSVGElement);
const line = typed("losses", SVGPolylineElement);
const FEWEST_STEPS = 10; // that the plot has room for

/** @param {number[]} losses The first, and then the one after each step. */
export function drawCurve(losses) {
  const finite = losses.filter(Number.isFinite);
  const [low, high] = [Math.min(0, ...finite), Math.max(...finite)];
  const { width, height } = plot.viewBox.baseVal;
  const gap = width / Math.max(losses.length - 1, FEWEST_STEPS);
  const points = losses.flatMap((x, i) =>
    Number.isFinite(x) ? `${i * gap},${(height * (high - x)) / (high - low || 1)}` : [],
  );
  line.setAttribute("points", points.join(" "));
  plot.classList.toggle("empty", losses.length < 2);
  const ends = [losses[0], losses.at(-1)].map((x) => printed(x ?? NaN));
  plot.ariaLabel = `The loss, step by step: from ${ends.join(" to ")}`;
}
