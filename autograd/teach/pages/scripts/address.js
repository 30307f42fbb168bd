// The reader's place, kept in the address so that a link or a reload comes back to it.
import { clamp } from "./dom.js";

/** A page inside a notebook has no address of its own. */
export const hasAddress = location.protocol !== "about:";

/** @type {(lesson: Lesson, place: Place) => string} */
export function linkTo({ levels, first }, { level, index, isPredicting }) {
  const fields = new URLSearchParams({ step: String(index + 1) });
  if (level !== first) fields.set("level", levels[level].key);
  if (isPredicting) fields.set("predict", "on");
  return `#${fields}`;
}

/** @type {(lesson: Lesson, link: string) => Place} */
export function placeOf({ levels, first }, link) {
  const fields = new URLSearchParams(link.slice(1));
  const named = levels.findIndex(({ key }) => key === fields.get("level"));
  const level = named < 0 ? first : named;
  const number = parseInt(fields.get("step") ?? "") || 1;
  const index = clamp(number, 1, levels[level].steps.length) - 1;
  return { level, index, isPredicting: fields.get("predict") === "on" };
}
