// A bar for the size of each layer's gradient.
import { clamp, element, make } from "../../../autograd/teach/pages/scripts/common/dom.js";
import { printed } from "../../../autograd/teach/pages/scripts/common/numerals.js";

// The powers of ten at the ends of a bar: fixed, so that a bar shrinks with its gradient.
const [EMPTY, FULL] = [-7, 1];

/** Make the bars, and give the function that sets them. @param {string[]} layers */
export function gradientBars(layers) {
  const table = element("gradients");
  const rows = layers.map((layer) => {
    const name = make("div", { className: "name", title: layer }, layer);
    const [bar, size] = ["bar", "size"].map((className) => make("div", { className }));
    table.append(name, make("div", { className: "track" }, bar), size);
    return { bar, size };
  });
  return (/** @type {Series} */ sizes) =>
    rows.forEach(({ bar, size }, i) => {
      const share = clamp((Math.log10(sizes[i]) - EMPTY) / (FULL - EMPTY), 0, 1);
      bar.style.width = `${100 * share || 0}%`;
      size.textContent = printed(sizes[i], 2);
    });
}
