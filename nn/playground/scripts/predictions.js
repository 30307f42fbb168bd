// The model's predictions: over the plane, as a curve, as a confusion matrix, or against targets.
import { clamp, element, make } from "../../../autograd/teach/pages/scripts/common/dom.js";
import { Axes } from "./axes.js";
import { colourInCss, Canvas } from "./paint.js";

const CROWDED = 400; // points, from which they go without a rim, to be drawn twice as fast

/**
 * Draws what is behind the points, and gives the height of each.
 * @typedef {(axes: Axes, scene: Scene, results: Results) => Series} Drawing
 */

/** @param {Setup} setup */
export function describePredictions({ scene, examples }) {
  element("predictions-title").textContent = scene.title;
  const swatches = (scene.kind === "plane" ? scene.classes : []).map((name, i) => {
    const swatch = make("span", { className: "swatch" }, name);
    swatch.style.setProperty("--swatch", colourInCss(i));
    return swatch;
  });
  const hasRings = scene.points.example.some((i) => i >= examples);
  const rings = hasRings ? "Hollow points are for validation." : "";
  const sample = scene.isThinned && scene.points.x.length ? " Only some points are drawn." : "";
  element("predictions-key").replaceChildren(...swatches.flatMap((x) => [x, " "]), rings, sample);
}

/**
 * Gives where each point was drawn.
 * @param {Setup} setup
 * @param {Results} results What the scene's `predictions` gives, in Python.
 * @param {number} ringed The number of an example.
 */
export function drawPredictions(setup, results, ringed) {
  const { scene } = setup;
  /** @type {number[][]} */
  let centres = [];
  if (scene.kind === "none") return centres;
  const axes = new Axes(new Canvas("predictions"), scene.ranges, scene.axes);
  const draw = { plane, curve, confusion, scatter }[scene.kind];
  axes.canvas.within(axes.box, () => {
    centres = Array.from(draw(axes, scene, results), (y, i) => axes.at(scene.points.x[i], y));
    drawPoints(axes.canvas, setup, centres, ringed);
  });
  const classes = scene.classes.map((_, i) => i);
  if (scene.kind === "confusion") axes.mark(classes, classes);
  else axes.mark();
  return centres;
}

/** @type {Drawing} */
function plane(axes, scene, { colours, strengths }) {
  axes.canvas.heatMap(colours, strengths, axes.box);
  return scene.points.y;
}

/** @type {Drawing} */
function curve(axes, scene, { xs, ys }) {
  const { canvas } = axes;
  const count = ys.length / xs.length;
  for (let k = 0; k < count; k++) {
    const points = Array.from(xs, (x, i) => axes.at(x, ys[i * count + k]));
    canvas.line(
      points,
      count > 1 ? canvas.colours[k % canvas.colours.length] : canvas.ink("name"),
      2.5,
    );
  }
  return scene.points.y;
}

/** @type {Drawing} */
function scatter(axes, scene, { ys }) {
  const diagonal = scene.ranges[0].map((x) => axes.at(x, x));
  axes.canvas.line(diagonal, axes.canvas.ink("edge"), 1, [5, 4]);
  return ys;
}

/** @type {Drawing} */
function confusion(axes, { classes }, { counts, shares }) {
  const { canvas, box } = axes;
  const [width, height] = [box.width / classes.length, box.height / classes.length];
  counts.forEach((count, i) => {
    const [truth, guess] = [Math.floor(i / classes.length), i % classes.length];
    const [x, y] = axes.at(guess, truth);
    canvas.pen.fillStyle = `rgb(${canvas.shade(Number(truth === guess), 0.55 * shares[i] ** 0.5)})`;
    canvas.pen.fillRect(x - width / 2, y - height / 2, width, height);
    if (count && height > canvas.em) canvas.text(`${count}`, x, y, { role: "name", room: width });
  });
  return [];
}

/** @param {Canvas} canvas @param {Setup} setup @param {number[][]} centres @param {number} ringed */
function drawPoints(canvas, { scene: { points }, examples }, centres, ringed) {
  const radius = (canvas.em / 13) * clamp(45 / Math.sqrt(centres.length), 2, 7);
  centres.forEach((centre, i) => {
    if (centres.length < CROWDED) canvas.dot(centre, radius + 0.8, canvas.background);
    canvas.dot(centre, radius, `rgb(${canvas.shade(points.colour[i], points.strength[i])})`);
    if (points.example[i] >= examples) canvas.dot(centre, 0.55 * radius, canvas.background);
  });
  for (const [x, y] of centres.filter((_, i) => points.example[i] === ringed)) {
    canvas.pen.beginPath();
    canvas.pen.arc(x, y, radius + 0.55 * canvas.em, 0, 2 * Math.PI);
    canvas.stroke(canvas.ink("name"), 2);
  }
}
