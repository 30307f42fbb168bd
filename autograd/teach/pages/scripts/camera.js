// Which part of the picture is in sight, and how large.
import { clamp } from "./common/dom.js";

const LEGIBLE = 0.7; // below this scale, the view follows the step instead of fitting the graph
const FOLLOWING = 0.85; // the scale at which it does so
const SMALLEST = 0.02;
const LARGEST = 12;
const MARGIN = 16; // pixels, like the next
const ALWAYS_IN_SIGHT = 50;

export class Camera {
  x = 0;
  y = 0;
  scale = 1;

  /** @param {HTMLElement} frame The element that holds the SVG. */
  constructor(frame) {
    this.frame = frame;
  }

  get svg() {
    return /** @type {SVGSVGElement} */ (this.frame.firstElementChild);
  }

  /** @type {(dx: number, dy: number, isGliding?: boolean) => void} */
  pan(dx, dy, isGliding = false) {
    const { width, height } = this.svg.viewBox.baseVal;
    const { clientWidth, clientHeight } = this.frame;
    const kept = ALWAYS_IN_SIGHT;
    this.x = clamp(this.x + dx, kept - width * this.scale, clientWidth - kept);
    this.y = clamp(this.y + dy, kept - height * this.scale, clientHeight - kept);
    this.frame.classList.toggle("gliding", isGliding);
    Object.assign(this.svg.style, {
      width: `${width}px`,
      height: `${height}px`,
      transform: `translate(${this.x}px, ${this.y}px) scale(${this.scale})`,
    });
  }

  /** Centres the graph, and shows all of it unless its text must stay legible. */
  fit(mustBeLegible = false) {
    const { width, height } = this.svg.viewBox.baseVal;
    const { clientWidth, clientHeight } = this.frame;
    const whole = Math.min((clientWidth - MARGIN) / width, (clientHeight - MARGIN) / height);
    const inProportion = parseFloat(getComputedStyle(this.frame).fontSize) / 10;
    this.scale = clamp(
      mustBeLegible && whole < LEGIBLE ? FOLLOWING : whole,
      SMALLEST,
      inProportion,
    );
    this.x = (clientWidth - width * this.scale) / 2;
    this.y = (clientHeight - height * this.scale) / 2;
    this.pan(0, 0);
  }

  /**
   * Zooms about a point of the frame.
   * @param {number} factor
   */
  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const change = clamp(this.scale * factor, SMALLEST, LARGEST) / this.scale;
    this.scale *= change;
    this.pan((x - this.x) * (1 - change), (y - this.y) * (1 - change));
  }

  /**
   * Pans just far enough to bring `parts` into sight, or to their middle if they do not fit.
   * @param {SVGGraphicsElement[]} parts
   */
  follow(parts) {
    const whole = this.svg.getBoundingClientRect();
    if (!parts.length || !whole.width) return; // in a notebook, the frame may not be shown yet
    const boxes = parts.map((part) => part.getBoundingClientRect());
    const growth = (this.scale * this.svg.viewBox.baseVal.width) / whole.width; // still to glide

    /** @type {(near: "left" | "top", far: "right" | "bottom", at: number, room: number) => number} */
    const shift = (near, far, at, room) => {
      const low = at + growth * (Math.min(...boxes.map((box) => box[near])) - whole[near]);
      const high = at + growth * (Math.max(...boxes.map((box) => box[far])) - whole[near]);
      if (low >= 0 && high <= room) return 0;
      if (high - low > room - 2 * MARGIN) return (room - low - high) / 2;
      return low < 0 ? MARGIN - low : room - MARGIN - high;
    };
    const dx = shift("left", "right", this.x, this.frame.clientWidth);
    const dy = shift("top", "bottom", this.y, this.frame.clientHeight);
    this.pan(dx, dy, true);
  }
}
