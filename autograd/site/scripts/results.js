// Shows what a run gives. Text is only ever set as text, and pictures and pages are kept apart.
import { decoded } from "../../teach/pages/scripts/common/base64.js";
import { element, make } from "../../teach/pages/scripts/common/dom.js";
import { selectLine, withLabels } from "./form.js";

const SMALLEST_SCALE = 0.6; // a picture that would be smaller scrolls instead

export const results = element("results");

export function clearResults() {
  for (const link of results.querySelectorAll("a")) URL.revokeObjectURL(link.href);
  results.replaceChildren();
}

/** @type {(output: Output, run: Fields) => void} */
export function show(output, run) {
  // Printing adds to one text node, since thousands of them would slow the page down.
  const printed = results.querySelector("pre:last-child")?.firstChild;
  if (output.kind === "printed" && printed instanceof Text) printed.appendData(output.text);
  else results.append(rendered(output, run));
}

export function shareTheme() {
  const { theme } = document.documentElement.dataset;
  for (const frame of results.querySelectorAll("iframe")) {
    frame.contentWindow?.postMessage({ theme }, "*");
  }
}

/** @type {(output: Output, run: Fields) => HTMLElement} */
function rendered(output, run) {
  switch (output.kind) {
    case "printed":
      return make("pre", { tabIndex: 0 }, output.text);
    case "note":
      return make("p", { className: "note" }, output.text);
    case "mistake":
    case "verdict": {
      const { kind, correct, line, text } = output;
      const className = `message ${correct ? "correct" : kind}`;
      const words = run.language === "formula" ? withLabels(text) : text;
      return make("div", { className, role: "alert" }, line ? quoted(run.code, line) : "", words);
    }
    case "picture": {
      const images = Object.entries(output.svgs).map(([theme, svg]) => image(theme, svg));
      const picture = make("div", { className: "picture", tabIndex: 0 }, ...images);
      return figure(output.text, saveLink("graph.svg", output.svgs.light), picture);
    }
    case "stepper": {
      const title = "The steps";
      const frame = make("iframe", { title, onload: shareTheme });
      frame.sandbox.add("allow-scripts", "allow-forms");
      frame.srcdoc = output.html;
      return figure(title, saveLink("steps.html", output.html), frame);
    }
    case "file":
      return make("p", {}, saveLink(output.name, decoded(output.base64)));
  }
}

/** @type {(code: string, line: number) => HTMLElement} */
function quoted(code, line) {
  const properties = { title: "Go to this line", onclick: () => selectLine(line) };
  return make("button", properties, `Line ${line}: ${code.split("\n")[line - 1]?.trim() ?? ""}`);
}

/** @type {(theme: string, svg: string) => HTMLElement} */
function image(theme, svg) {
  const src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  const img = make("img", { className: theme, alt: "The graph", src });
  img.onload = () => {
    img.style.width = `clamp(${SMALLEST_SCALE * img.naturalWidth}px, 100%, ${img.naturalWidth}px)`;
  };
  return img;
}

/** @type {(caption: string, link: HTMLElement, content: HTMLElement) => HTMLElement} */
function figure(caption, link, content) {
  return make("figure", {}, make("figcaption", {}, make("span", {}, caption), link), content);
}

/** @type {(name: string, content: BlobPart) => HTMLElement} */
function saveLink(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  return make("a", { href, download: name }, `Save ${name}`);
}
