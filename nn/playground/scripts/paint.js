// Canvases, the theme's colours, and heat maps.
import { clamp, typed } from "../../../autograd/teach/pages/scripts/common/dom.js";

// For classes: the theme's orange and blue, and then more.
const ROLES = ["negative", "positive"];
const MORE_COLOURS = "#009e73 #b565a7 #c9a400 #7a5cd6 #8c5a3c #17a9b8 #d6395b #7f8a3a".split(" ");
const FULLEST_SHADE = 0.62; // so that points stand out from the shade of their own class

/** The colour of a class, in a form that follows the theme. @param {number} index */
export function colourInCss(index) {
  const colours = [...ROLES.map((role) => `var(--${role})`), ...MORE_COLOURS];
  return colours[index % colours.length];
}

/** A cleared canvas, to be drawn on in CSS pixels. */
export class Canvas {
  /** @param {string} id */
  constructor(id) {
    const canvas = typed(id, HTMLCanvasElement);
    this.style = getComputedStyle(canvas);
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.em = parseFloat(this.style.fontSize);
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    this.pen = penOf(canvas);
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.textBaseline = "middle";
    this.pen.lineJoin = "round";
    this.background = this.ink("background");
    this.colours = [...ROLES.map((role) => this.ink(role)), ...MORE_COLOURS];
    this.channels = [this.background, ...this.colours].map(channelsOf);
  }

  /** @param {string} role */
  ink(role) {
    return this.style.getPropertyValue(`--${role}`).trim();
  }

  /**
   * A colour that fades to the background as its strength falls to 0.
   * @param {number} colour @param {number} strength
   */
  shade(colour, strength) {
    const ink = this.channels[1 + (colour % this.colours.length)];
    const share = clamp(strength, 0, 1) || 0;
    return this.channels[0].map((behind, i) => behind + share * (ink[i] - behind));
  }

  /**
   * @param {string} words @param {number} x @param {number} y
   * @param {{ align?: CanvasTextAlign, role?: string, bold?: boolean, room?: number }} look
   */
  text(words, x, y, { align = "center", role = "note", bold = false, room } = {}) {
    this.pen.font = `${bold ? `700 ${1.15 * this.em}` : this.em}px ${this.style.fontFamily}`;
    this.pen.textAlign = align;
    this.pen.fillStyle = this.ink(role);
    this.pen.fillText(words, x, y, room);
  }

  /** @param {number[][]} points @param {string} colour @param {number[]} dashes */
  line(points, colour, width = 2, dashes = []) {
    const { pen } = this;
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.setLineDash(dashes);
    this.stroke(colour, width);
    pen.setLineDash([]);
  }

  /** @param {number[]} centre @param {number} radius @param {string} colour */
  dot([x, y], radius, colour) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.pen.fillStyle = colour;
    this.pen.fill();
  }

  /** @param {string} colour @param {number} width */
  stroke(colour, width) {
    this.pen.strokeStyle = colour;
    this.pen.lineWidth = width;
    this.pen.stroke();
  }

  /**
   * Stretch a square grid of cells, given row by row from the top, over a box.
   * @param {Series} colours @param {Series} strengths @param {DOMRect} box
   */
  heatMap(colours, strengths, box, isSmooth = true) {
    const side = Math.ceil(Math.sqrt(colours.length));
    const image = new ImageData(side, side);
    for (let i = 0; i < colours.length; i++) {
      const ink = this.channels[1 + (colours[i] % this.colours.length)];
      for (let k = 0; k < 3; k++) image.data[4 * i + k] = ink[k];
      image.data[4 * i + 3] = 255 * FULLEST_SHADE * Math.min(strengths[i], 1);
    }
    cells.width = cells.height = side;
    penOf(cells).putImageData(image, 0, 0);
    this.pen.imageSmoothingEnabled = isSmooth;
    this.pen.drawImage(cells, box.x, box.y, box.width, box.height);
  }

  /** Outline a box, and keep what `draw` draws inside it. @param {DOMRect} box @param {() => void} draw */
  within(box, draw, radius = 4) {
    const { pen } = this;
    const outline = new Path2D();
    outline.roundRect(box.x, box.y, box.width, box.height, radius);
    pen.save();
    pen.clip(outline);
    draw();
    pen.restore();
    pen.strokeStyle = `${this.ink("edge")}99`;
    pen.lineWidth = 1;
    pen.stroke(outline);
  }
}

const cells = document.createElement("canvas");

/** @param {HTMLCanvasElement} canvas */
const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @param {string} hex */
const channelsOf = (hex) => [1, 3, 5].map((i) => parseInt(hex.slice(i, i + 2), 16));
