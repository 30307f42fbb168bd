// A bar for the size of each layer's gradient.
import { clamp, element } from "../../../autograd/teach/pages/scripts/dom.js";
import { printed } from "../../../autograd/teach/pages/scripts/numerals.js";

// The powers of ten at the two ends of a bar. They are fixed, so a shrinking gradient looks it.
const [EMPTY, FULL] = [-7, 1];

/** Make the bars, and give the function that sets them. @param {string[]} layers */
export function gradientBars(layers) {
  const table = element("gradients");
  const rows = layers.map((layer) => {
    const name = add(table, "name");
    name.textContent = name.title = layer;
    return { bar: add(add(table, "track"), "bar"), size: add(table, "size") };
  });
  return (/** @type {Numbers} */ sizes) =>
    rows.forEach(({ bar, size }, i) => {
      const share = clamp((Math.log10(sizes[i]) - EMPTY) / (FULL - EMPTY), 0, 1);
      bar.style.width = `${100 * share || 0}%`;
      size.textContent = printed(sizes[i], 2);
    });
}

/** @param {HTMLElement} parent @param {string} className */
const add = (parent, className) =>
  parent.appendChild(Object.assign(document.createElement("div"), { className }));
