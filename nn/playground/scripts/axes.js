// A pair of axes on a canvas, and where a point lies between them.
import { printed } from "../../../autograd/teach/pages/scripts/common/numerals.js";

/** @import { Canvas } from "./paint.js" */

export class Axes {
  /** @param {Canvas} canvas @param {Range2[]} ranges @param {string[]} names */
  constructor(canvas, ranges, names) {
    const { em, width, height } = canvas;
    this.canvas = canvas;
    this.ranges = ranges;
    this.box = new DOMRect(4 * em, em / 2, width - 4.5 * em, height - 3.3 * em);
    const { box } = this;
    canvas.text(names[0], box.x + box.width / 2, height - 0.65 * em, { room: box.width });
    canvas.pen.save();
    canvas.pen.rotate(-Math.PI / 2);
    canvas.text(names[1], -box.y - box.height / 2, 0.65 * em, { room: box.height });
    canvas.pen.restore();
  }

  /** @param {number} x @param {number} y */
  at(x, y) {
    const [[left, right], [bottom, top]] = this.ranges;
    return [
      this.box.x + (this.box.width * (x - left)) / (right - left),
      this.box.y + (this.box.height * (top - y)) / (top - bottom),
    ];
  }

  /** Round numbers along an axis, as many as there is room for. @param {number} axis */
  ticks(axis) {
    const room = axis ? this.box.height / 2.5 : this.box.width / 4;
    return ticks(this.ranges[axis], Math.min(Math.max(room / this.canvas.em, 4), 7));
  }

  /** @param {(y: number) => string} printY */
  mark(xs = this.ticks(0), ys = this.ticks(1), printY = (y) => printed(y, 6)) {
    const { canvas, box } = this;
    const { em } = canvas;
    for (const x of xs) {
      const [across] = this.at(x, 0);
      const label = printed(x, 6);
      const fits = across + 0.3 * em * label.length < canvas.width;
      if (fits) canvas.text(label, across, box.bottom + 0.9 * em);
    }
    for (const y of ys) {
      const look = { align: /** @type {const} */ ("right"), room: 2.8 * em };
      canvas.text(printY(y), box.x - 0.4 * em, this.at(0, y)[1], look);
    }
  }
}

/** About `count` round numbers within a range. @param {Range2} range @param {number} count */
function ticks([low, high], count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * ([1, 2, 5].find((x) => x * power >= rough) ?? 10);
  const first = Math.ceil(low / gap);
  return Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, i) => (first + i) * gap);
}
