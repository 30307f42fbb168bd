// Rewriting text in place. An edit changes only some numbers, and new nodes are slow to lay out.
import { make } from "./common/dom.js";

/**
 * Does as `replaceChildren`, but keeps the nodes that are already right.
 * @type {(parent: Element, wanted: Node[]) => void}
 */
export function patch(parent, wanted) {
  if (parent.childNodes.length !== wanted.length) return parent.replaceChildren(...wanted);
  wanted.forEach((fresh, i) => {
    const old = parent.childNodes[i];
    if (old.isEqualNode(fresh)) return;
    if (old instanceof Text && fresh instanceof Text) old.data = fresh.data;
    else if (old instanceof Element && haveSameTag(old, fresh)) patch(old, [...fresh.childNodes]);
    else old.replaceWith(fresh);
  });
}

/** @type {(parent: HTMLElement, innerHTML: string) => void} */
export function setHtml(parent, innerHTML) {
  patch(parent, [...make("div", { innerHTML }).childNodes]);
}

/** With the same attributes. @type {(a: Node, b: Node) => boolean} */
const haveSameTag = (a, b) => a.cloneNode().isEqualNode(b.cloneNode());
