// Keeps text inside its card. The layout was made in one font, and the reader's may be wider.

const PADDING = 2;

/**
 * Squeezes each of `texts` that would cross its card's outline, or run into the next on its line.
 * @param {SVGTextElement[]} texts
 */
export function fitToCards(texts) {
  for (const text of texts) text.removeAttribute("textLength");
  // All are measured before any is changed, so that the browser lays the picture out only once.
  const sizes = texts.map((text) => ({ text, width: text.getBBox().width, room: roomFor(text) }));
  for (const { text, width, room } of sizes) {
    if (width <= room || room <= 0) continue;
    text.setAttribute("textLength", String(room));
    text.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
}

/** @param {SVGTextElement} text */
function roomFor(text) {
  const card = text.closest(".node");
  const outline = card?.querySelector(".box");
  if (!card || !(outline instanceof SVGGraphicsElement)) return Infinity;
  const box = outline.getBBox();
  const { x, y } = anchorOf(text);
  if (y < box.y || y > box.y + box.height) return Infinity; // a caption

  let halfWidth = box.width / 2;
  if (outline.matches("ellipse, circle")) {
    const { y: top, height } = text.getBBox();
    const offCentre = (2 * (top + height / 2 - box.y)) / box.height - 1;
    halfWidth *= Math.sqrt(Math.max(1 - offCentre ** 2, 0));
  }
  const right = box.x + box.width / 2 + halfWidth - PADDING;
  if (text.getAttribute("text-anchor") === "middle") return 2 * (right - x);
  const later = [...card.querySelectorAll("text")]
    .map(anchorOf)
    .filter((at) => at.y === y && at.x > x);
  return Math.min(right, ...later.map((at) => at.x)) - x;
}

/** @param {SVGTextElement} text */
function anchorOf(text) {
  return { x: Number(text.getAttribute("x")), y: Number(text.getAttribute("y")) };
}
