// Reads the data that Python packed into the page.
import { decoded } from "./base64.js";
import { element } from "./dom.js";

/** The inverse of `packed` in bundle.py. */
export function unpackData() {
  const bytes = decoded(element("data").textContent);
  const json = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(json).json();
}
