// Connects a live page's controls to its bench.
/** @import { Bench } from "./bench.js" */
import { element, typed } from "../common/dom.js";

/** @type {MessageEvent[]} Those that come while the page is still loading its numbers. */
const early = [];
window.onmessage = (message) => early.push(message);

/**
 * Returns the keyboard shortcuts.
 * @type {(bench: Bench) => Record<string, () => void>}
 */
export function connect(bench) {
  const buttons = {
    lower: () => bench.nudge(-1),
    raise: () => bench.nudge(1),
    deal: () => bench.deal(),
    descend: () => bench.descend(),
    reset: () => bench.reset(),
  };
  for (const [id, action] of Object.entries(buttons)) element(id).onclick = action;

  const menu = typed("given", HTMLSelectElement);
  const [amount, rate] = ["amount", "rate"].map((id) => typed(id, HTMLInputElement));
  menu.onchange = () => bench.choose(Number(menu.value));
  for (const field of [amount, rate]) {
    field.oninput = () => bench.read(field);
    field.onfocus = () => field.select();
    field.onblur = () => bench.finishTyping();
    field.onkeydown = (event) => {
      if (event.key === "Enter") field.blur();
      if (field !== amount || !["ArrowUp", "ArrowDown"].includes(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
      bench.nudge(event.key === "ArrowUp" ? 1 : -1);
    };
  }

  // A page that has this one in a frame can set the givens that Python named for that.
  const receive = (/** @type {MessageEvent} */ { source, data }) => {
    const { outside } = bench.numbers.workings;
    if (source !== window.parent) return;
    if (data?.numbers?.length !== outside.length) return;
    for (const [i, slot] of outside.entries()) {
      if (slot !== null) bench.numbers.first.set(slot, Number(data.numbers[i]));
    }
    bench.reset();
  };
  window.onmessage = receive;
  early.forEach(receive);

  return { e: () => amount.focus(), n: buttons.deal, s: buttons.descend, r: buttons.reset };
}
