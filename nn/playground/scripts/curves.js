// The training and validation losses, epoch by epoch.
import { printed } from "../../../autograd/teach/pages/scripts/common/numerals.js";
import { Axes } from "./axes.js";
import { Canvas } from "./paint.js";

const LOGARITHMIC_FROM = 30; // the largest loss over the smallest, as in History.plot

/** @param {Epoch[]} history */
export function drawCurves(history) {
  const canvas = new Canvas("curves");
  const losses = history.flatMap((x) => [x.training, x.validation]).filter(Number.isFinite);
  const [least, most] = [Math.min(...losses), Math.max(...losses)];
  const isLogarithmic = least > 0 && LOGARITHMIC_FROM * least < most;
  const height = isLogarithmic ? Math.log10 : Number;
  const [low, high] = isLogarithmic ? [height(least), height(most)] : [Math.min(least, 0), most];
  const margin = 0.05 * (high - low) || 1;
  /** @type {Range2[]} */
  const ranges = [
    [0, Math.max(history[history.length - 1].epoch, 10)],
    [low && low - margin, high + margin],
  ];
  const axes = new Axes(canvas, ranges, ["epoch", ""]);
  const levels = axes.ticks(1).filter((y) => !isLogarithmic || Number.isInteger(y));
  axes.mark(axes.ticks(0), levels, (y) => printed(isLogarithmic ? 10 ** y : y));

  canvas.within(axes.box, () => {
    for (const y of levels) {
      const ends = ranges[0].map((x) => axes.at(x, y));
      canvas.line(ends, `${canvas.ink("edge")}30`, 1);
    }
    const training = history.map((x) => axes.at(x.epoch, height(x.training)));
    const validation = history.map((x) => axes.at(x.epoch, height(x.validation)));
    canvas.line(training, canvas.ink("target"));
    canvas.line(validation, canvas.ink("upstream"), 2, [5, 3]);
  });
  const latest = history[history.length - 1];
  canvas.dot(axes.at(latest.epoch, height(latest.validation)), 3, canvas.ink("upstream"));
  canvas.dot(axes.at(latest.epoch, height(latest.training)), 3, canvas.ink("target"));
}
