// Dragging, pinching, the wheel and taps on the picture.
/** @import { Bench } from "./live/bench.js" */
/** @import { Camera } from "./camera.js" */

const LONGEST_TAP = 5; // pixels; a pointer that moves further is dragging
const WHEEL_PER_ZOOM = 400; // pixels of scrolling that zoom by a factor of e

/** @type {(camera: Camera, bench: Bench | null, onTap: (tapped: Element) => void) => void} */
export function listenForGestures(camera, bench, onTap) {
  const { frame } = camera;
  /** @type {Map<number, PointerEvent>} The last event of each pointer that is down. */
  const pointers = new Map();
  let tapped = /** @type {Element} */ (frame);
  let travelled = 0;
  /** @type {number | null} Where the pointer went down, if that was on a given. */
  let grip = null;

  /** @type {(factor: number, x: number, y: number) => void} */
  function zoomAt(factor, x, y) {
    const { left, top } = frame.getBoundingClientRect();
    camera.zoom(factor, x - left, y - top);
  }

  frame.onpointerdown = (event) => {
    if (event.button) return;
    frame.setPointerCapture(event.pointerId); // so that a release outside a notebook's frame arrives
    pointers.set(event.pointerId, event);
    tapped = /** @type {Element} */ (event.target);
    travelled = 0;
    const slot = tapped.closest("[data-slot]")?.getAttribute("data-slot");
    grip = slot && pointers.size === 1 ? event.x : null;
    if (grip !== null) bench?.choose(Number(slot));
  };
  frame.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && travelled < LONGEST_TAP) onTap(tapped);
  };
  frame.onpointercancel = (event) => pointers.delete(event.pointerId);
  frame.onpointermove = (event) => {
    if (!event.buttons) pointers.delete(event.pointerId); // it was released unseen
    const last = pointers.get(event.pointerId);
    if (!last) return;
    pointers.set(event.pointerId, event);
    const [dx, dy] = [event.x - last.x, event.y - last.y];
    travelled += Math.hypot(dx, dy);
    if (grip !== null) {
      if (travelled >= LONGEST_TAP) bench?.drag(event.x - grip);
      return;
    }
    camera.pan(dx / pointers.size, dy / pointers.size);

    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (!other) return;
    const [before, now] = [last, event].map(
      ({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1,
    );
    zoomAt(now / before, (event.x + other.x) / 2, (event.y + other.y) / 2);
  };
  frame.onwheel = (event) => {
    if (window !== window.top && !event.ctrlKey) return; // the notebook around it must still scroll
    event.preventDefault();
    zoomAt(Math.exp(-event.deltaY / WHEEL_PER_ZOOM), event.x, event.y);
  };
}
