// Reads the data that Python packed into the page.
import { element } from "./dom.js";

/** The inverse of `packed` in bundle.py. */
export function unpackData() {
  const bytes = Uint8Array.from(atob(element("data").textContent), (c) => c.charCodeAt(0));
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(json).json();
}
