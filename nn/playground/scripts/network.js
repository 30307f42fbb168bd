// The network: a square for what each unit computes, and a line for each weight.
import { element } from "../../../autograd/teach/pages/scripts/common/dom.js";
import { Canvas } from "./paint.js";

const LARGEST_SQUARE = 5; // in em
const SQUARES = {
  plane: "Each square shows what that unit computes over the plane.",
  curve: "Each square plots what that unit computes against the input.",
  examples: "Each square shows a unit's output, with a cell for each of some examples.",
};

/** @param {Setup} setup */
export function describeNetwork({ columns, scene: { kind } }) {
  const squares = SQUARES[kind === "plane" || kind === "curve" ? kind : "examples"];
  const colours = "Lines are weights. Blue is positive, orange negative.";
  element("network-key").textContent = `${squares} ${colours}`;
  element("network").ariaLabel = `The network: ${columns.map((x) => x.name).join(", ")}`;
}

/** @param {Setup} setup @param {Results} results What `units.drawn` gives, in Python. */
export function drawNetwork({ columns, scene }, results) {
  const canvas = new Canvas("network");
  const top = 2.6 * canvas.em;
  const across = canvas.width / columns.length;
  const isCramped = columns.some(({ name }) => 0.65 * canvas.em * name.length > across);
  const down = (canvas.height - top) / Math.max(...columns.map((x) => x.shown));
  const side = Math.min(LARGEST_SQUARE * canvas.em, 0.86 * down, 0.6 * across);
  const gap = Math.min(down, 1.45 * side);
  const boxes = columns.map(({ shown }, i) =>
    Array.from({ length: shown }, (_, unit) => {
      const middle = (top + canvas.height) / 2 + (unit - (shown - 1) / 2) * gap;
      return new DOMRect((i + 0.5) * across - side / 2, middle - side / 2, side, side);
    }),
  );

  columns.forEach(({ name, shown }, i) => {
    const lines = isCramped ? name.split(/ (?=\S+$)/) : [name];
    lines.forEach((line, row) => {
      const look = { role: "name", bold: !isCramped, room: across - 4 };
      canvas.text(line, (i + 0.5) * across, (0.8 + 1.1 * row) * canvas.em, look);
    });
    const weights = results[`weights ${i}`];
    if (weights) drawWeights(canvas, boxes[i - 1], boxes[i], weights);
    const outputs = results[`units ${i}`];
    if (!shown) canvas.text("⋯", (i + 0.5) * across, (top + canvas.height) / 2, { bold: true });
    boxes[i].forEach((box, unit) => {
      const size = outputs.length / shown;
      const own = outputs.slice(unit * size, (unit + 1) * size);
      canvas.within(box, () => drawUnit(canvas, box, own, scene.kind));
    });
  });
}

/** @param {Canvas} canvas @param {DOMRect[]} sources @param {DOMRect[]} targets @param {Series} weights */
function drawWeights(canvas, sources, targets, weights) {
  const { pen } = canvas;
  const thickest = Math.min(5, sources[0].height / 9);
  targets.forEach((target, row) =>
    sources.forEach((source, column) => {
      const weight = weights[row * sources.length + column];
      const size = Math.abs(weight) / (Math.abs(weight) + 1.5);
      const [from, to] = [source.y + source.height / 2, target.y + target.height / 2];
      const middle = (source.right + target.x) / 2;
      pen.beginPath();
      pen.moveTo(source.right, from);
      pen.bezierCurveTo(middle, from, middle, to, target.x, to);
      pen.globalAlpha = 0.3 + 0.7 * size;
      canvas.stroke(canvas.colours[Number(weight > 0)], 0.4 + thickest * size);
    }),
  );
  pen.globalAlpha = 1;
}

/** @param {Canvas} canvas @param {DOMRect} box @param {Series} outputs From −1 to 1. @param {string} kind */
function drawUnit(canvas, box, outputs, kind) {
  if (kind !== "curve") {
    const signs = outputs.map((x) => Number(x > 0));
    return canvas.heatMap(signs, outputs.map(Math.abs), box, kind === "plane");
  }
  /** @type {(share: number, y: number) => number[]} */
  const at = (share, y) => [box.x + share * box.width, box.y + (0.5 - 0.42 * y) * box.height];
  canvas.line([at(0, 0), at(1, 0)], `${canvas.ink("edge")}55`, 1);
  const curve = Array.from(outputs, (y, i) => at(i / (outputs.length - 1), y));
  canvas.line(curve, canvas.ink("name"), 1.6);
}
