// The text of one step: its heading, formula and notes, to see and to hear.
import { element } from "./common/dom.js";
import { setHtml } from "./patching.js";
import { wrapFormulas } from "./wrapping.js";

const SIZES = [1, 0.88, 0.76, 0.66, 0.56]; // of the formula; past the last, the panel scrolls

/**
 * Writes `step` into the panel, with blanks for its answers if a question is open.
 * After an edit the formula does not grow, which is steadier to watch, and quicker.
 * @type {(step: Step, question: Question | null, table: Step[], isEdit: boolean) => void}
 */
export function writeStep(step, question, table, isEdit) {
  const [panel, formula] = [element("panel"), element("formula")];
  setHtml(element("title"), step.title);
  setHtml(element("notes"), question ? "" : step.notes);
  element("prompt").innerHTML = question?.prompt ?? "";
  element("question").hidden = !question;
  setHtml(element("table"), table.map(cell).join(""));
  for (const block of panel.querySelectorAll("#heading, #notes, #table > div")) wrapFormulas(block);

  formula.classList.toggle("list", step.list);
  const largest = isEdit ? Number(formula.style.getPropertyValue("--size")) : 1;
  for (const size of SIZES.filter((x) => x <= largest)) {
    formula.style.setProperty("--size", String(size));
    setHtml(formula, step.formula);
    if (question) blankOut(formula);
    wrapFormulas(formula);
    const isTooWide = formula.scrollWidth > formula.clientWidth;
    if (!isTooWide && panel.scrollHeight <= panel.clientHeight) break;
  }
  if (!isEdit) panel.scrollTop = 0;
}

/**
 * Has a screen reader say `text`.
 * @param {string} text
 */
export function announce(text) {
  element("spoken").textContent = text;
}

/** @param {Step} step */
function cell({ formula, list }) {
  return `<div class="${list ? "list" : ""}">${formula}</div>`;
}

/** @param {HTMLElement} formula */
function blankOut(formula) {
  for (const asked of formula.querySelectorAll(".asked")) asked.innerHTML = "<mi>?</mi>";
}
