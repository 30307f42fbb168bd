// The bar of steps along the bottom.
import { element, typed } from "./common/dom.js";

export const scrubber = typed("scrubber", HTMLInputElement);

/**
 * Colours the bar by phase.
 * @param {Step[]} steps
 */
export function drawTimeline(steps) {
  const stops = steps.flatMap(({ phase }, i) => {
    const end = (100 * (i + 1)) / steps.length;
    return phase === steps[i + 1]?.phase ? [] : [`${colourOf(phase)} 0 ${end}%`];
  });
  scrubber.max = String(steps.length);
  scrubber.style.setProperty("--track", `linear-gradient(to right, ${stops})`);
}

/** @type {(index: number, count: number) => void} */
export function markTimeline(index, count) {
  scrubber.valueAsNumber = index + 1;
  element("previous").ariaDisabled = String(index === 0);
  element("next").ariaDisabled = String(index === count - 1);
  element("link").textContent = `${index + 1} / ${count}`;
}

/** @param {string} phase */
export const colourOf = (phase) => `var(--${phase}-phase, var(--upstream))`;
