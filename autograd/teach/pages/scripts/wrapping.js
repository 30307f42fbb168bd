// Breaks long formulas into lines, which no browser does for MathML.

const SIGN_GAP = 8; // pixels of space that a sign leaves at the end of the line before it
const BREAKS_BEFORE = new Set("=+−×⋅⊙→,");

/**
 * Cuts each formula in `block` that is wider than it into pieces, between which a line can break.
 * @param {Element} block
 */
export function wrapFormulas(block) {
  for (const whole of block.querySelectorAll("math")) {
    /** @type {Element | null} */
    let rest = whole;
    while (rest) rest = cut(rest, block.clientWidth);
  }
}

/**
 * Moves what does not fit in `room` to a new formula after this one, and returns that.
 * @type {(math: Element, room: number) => Element | null}
 */
function cut(math, room) {
  const { left, width } = (math.firstElementChild ?? math).getBoundingClientRect();
  if (width <= room) return null;
  const places = signsIn(math, 0)
    .map((place) => ({ ...place, offset: place.sign.getBoundingClientRect().left - left }))
    .filter(({ offset }) => offset > room / 8);
  // The outermost sign that fits, and of those the last; failing that, the first of all.
  const fitting = places.filter(({ offset }) => offset < room - SIGN_GAP);
  const best = fitting.sort((a, b) => a.depth - b.depth || b.offset - a.offset)[0] ?? places[0];
  if (!best) return null;

  best.sign.setAttribute("form", "infix");
  const tail = new Range();
  tail.selectNodeContents(math);
  if (best.sign.textContent === ",") tail.setStartAfter(best.sign);
  else tail.setStartBefore(best.sign);
  const rest = /** @type {Element} */ (math.cloneNode());
  rest.append(tail.extractContents()); // with copies of the rows around it, and so their colours
  math.after(rest);
  return rest;
}

/**
 * The signs between terms, but for those inside a fraction, a power or a matrix.
 * @type {(row: Element, depth: number) => { sign: Element, depth: number }[]}
 */
function signsIn(row, depth) {
  return [...row.children].flatMap((child, position) => {
    if (child.localName === "mrow") return signsIn(child, depth + 1);
    const isInNumber = child.getAttribute("lspace") === "0"; // the × of 2×10⁵
    const isSign = child.localName === "mo" && BREAKS_BEFORE.has(child.textContent);
    return isSign && position && !isInNumber ? [{ sign: child, depth }] : [];
  });
}
