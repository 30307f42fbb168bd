// The field for the learning rate.
import { typed } from "../../../autograd/teach/pages/scripts/common/dom.js";
import { parsed, printed, rounded } from "../../../autograd/teach/pages/scripts/common/numerals.js";

/** @param {number} first @param {(rate: number) => void} setRate */
export function listenForRate(first, setRate) {
  const field = typed("rate", HTMLInputElement);
  let rate = first;

  /** @param {number} next */
  function change(next) {
    const isValid = Number.isFinite(next) && next >= 0;
    field.ariaInvalid = String(!isValid);
    field.setCustomValidity(
      isValid ? "" : `Type a number such as 0.03. The rate is still ${printed(rate)}.`,
    );
    if (!isValid) return field.reportValidity();
    setRate((rate = next));
    field.value = printed(rounded(rate, 6));
  }

  field.onchange = () => change(parsed(field.value));
  field.onkeydown = (event) => {
    event.stopPropagation(); // what is typed here is no shortcut
    const factor = { ArrowUp: 2, ArrowDown: 0.5 }[event.key];
    if (!factor) return;
    event.preventDefault();
    change(factor * (parsed(field.value) || rate));
  };
  change(first);
}
