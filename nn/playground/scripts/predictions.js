// The model's predictions: over the plane, as a curve, as a confusion matrix, or against targets.
import { element } from "../../../autograd/teach/pages/scripts/dom.js";
import { Axes } from "./axes.js";
import { colourInCss, Sheet } from "./paint.js";

const MOST_POINTS = 1000; // more would hide the predictions, and slow each redraw

/** @typedef {(axes: Axes, scene: Scene, results: Results) => void} Drawing */

/** @param {Scene} scene */
export function describePredictions(scene) {
  element("predictions-title").textContent = scene.title;
  const swatches = (scene.kind === "plane" ? scene.classes : []).map((name, i) => {
    const swatch = document.createElement("span");
    swatch.className = "swatch";
    swatch.textContent = name;
    swatch.style.setProperty("--swatch", colourInCss(i));
    return swatch;
  });
  const hasRings = scene.firstHeldOut < scene.points.x.length;
  const rings = hasRings ? "Rings are validation points." : "";
  const sample = scene.points.x.length > MOST_POINTS ? ` ${MOST_POINTS} points are drawn.` : "";
  element("predictions-key").replaceChildren(...swatches.flatMap((x) => [x, " "]), rings, sample);
}

/** @param {Scene} scene @param {Results} results What the scene's `predictions` gives, in Python. */
export function drawPredictions(scene, results) {
  if (scene.kind === "none") return;
  const axes = new Axes(new Sheet("predictions"), scene.ranges, scene.axes);
  const draw = { plane, curve, confusion, scatter }[scene.kind];
  axes.sheet.within(axes.box, () => draw(axes, scene, results));
  const classes = scene.classes.map((_, i) => i);
  if (scene.kind === "confusion") axes.mark(classes, classes);
  else axes.mark();
}

/** @type {Drawing} */
function plane(axes, scene, { colours, strengths }) {
  axes.sheet.heatMap(colours, strengths, axes.box);
  drawPoints(axes, scene, scene.points.y);
}

/** @type {Drawing} */
function curve(axes, scene, { xs, ys }) {
  drawPoints(axes, scene, scene.points.y);
  const { sheet } = axes;
  const count = ys.length / xs.length;
  for (let k = 0; k < count; k++) {
    const points = Array.from(xs, (x, i) => axes.at(x, ys[i * count + k]));
    sheet.line(
      points,
      count > 1 ? sheet.colours[k % sheet.colours.length] : sheet.ink("name"),
      2.5,
    );
  }
}

/** @type {Drawing} */
function scatter(axes, scene, { ys }) {
  const diagonal = scene.ranges[0].map((x) => axes.at(x, x));
  axes.sheet.line(diagonal, axes.sheet.ink("edge"), 1, [5, 4]);
  drawPoints(axes, scene, ys);
}

/** @type {Drawing} */
function confusion(axes, { classes }, { counts, shares }) {
  const { sheet, box } = axes;
  const [width, height] = [box.width / classes.length, box.height / classes.length];
  counts.forEach((count, i) => {
    const [truth, guess] = [Math.floor(i / classes.length), i % classes.length];
    const [x, y] = axes.at(guess, truth);
    sheet.pen.fillStyle = `rgb(${sheet.shade(Number(truth === guess), 0.55 * shares[i] ** 0.5)})`;
    sheet.pen.fillRect(x - width / 2, y - height / 2, width, height);
    if (count && height > sheet.em) sheet.text(`${count}`, x, y, { role: "name", room: width });
  });
}

/** @param {Axes} axes @param {Scene} scene @param {Numbers} ys */
function drawPoints(axes, { points, firstHeldOut }, ys) {
  const { sheet } = axes;
  const count = Math.min(ys.length, MOST_POINTS);
  const radius = (sheet.em / 13) * Math.min(Math.max(45 / Math.sqrt(count), 2), 7);
  for (let drawn = 0; drawn < count; drawn++) {
    const i = Math.floor((drawn * ys.length) / count);
    const centre = axes.at(points.x[i], ys[i]);
    const colour = `rgb(${sheet.shade(points.colour[i], points.strength[i])})`;
    sheet.dot(centre, radius + 0.8, sheet.background);
    sheet.dot(centre, radius, colour);
    if (i >= firstHeldOut) sheet.dot(centre, 0.55 * radius, sheet.background);
  }
}
