// The site: loads Python at once, and runs what is in the form when the student asks.
import { unpackData } from "../../teach/pages/scripts/common/data.js";
import { element, setText, typed } from "../../teach/pages/scripts/common/dom.js";
import {
  followSystemTheme,
  onThemeChange,
  switchTheme,
} from "../../teach/pages/scripts/common/theme.js";
import { connectForm, fields, form } from "./form.js";
import { Python } from "./python.js";
import { clearResults, results, shareTheme, show } from "./results.js";

followSystemTheme();
Object.assign(element("theme"), { onclick: switchTheme, title: "Light or dark" }); // with no shortcut
onThemeChange(shareTheme);
form.onsubmit = (event) => event.preventDefault(); // or what is typed would go into the address

/** @type {Site} */
const site = await unpackData();
const progress = typed("progress", HTMLProgressElement);
const python = new Python(site, showProgress);
/** @type {AbortController | null} Set while a run is under way. */
let running = null;

/** @type {(text: string, fraction?: number) => void} */
function showProgress(text, fraction) {
  setText("status", text);
  progress.hidden = false;
  if (fraction === undefined) progress.removeAttribute("value");
  else progress.value = fraction;
}

/** @param {string} text */
function showIdle(text) {
  element("status").textContent = text;
  progress.hidden = true;
}

/** @param {AbortController | null} controller */
function setRunning(controller) {
  running = controller;
  element("run").ariaDisabled = String(running !== null);
  element("stop").ariaDisabled = String(running === null);
}

/** Have Python ready for the next run, and then say `text`. @param {string} text */
function prepare(text) {
  python.start().then(
    () => (running ? showProgress("Running…") : showIdle(text)),
    (error) => showIdle(error.message),
  );
}

async function run() {
  if (running) return;
  const [asked, controller] = [fields(), new AbortController()];
  setRunning(controller);
  clearResults();
  prepare("Stopped.");
  try {
    await python.run(asked, (output) => show(output, asked), controller.signal);
    if (controller.signal.aborted) show({ kind: "note", text: "You stopped this run." }, asked);
    else if (!results.hasChildNodes()) show({ kind: "note", text: "Nothing to show." }, asked);
    prepare(controller.signal.aborted ? "Stopped." : "Done.");
  } catch (error) {
    show({ kind: "mistake", text: /** @type {Error} */ (error).message }, asked);
    showIdle("Failed.");
  }
  setRunning(null);
  results.firstElementChild?.scrollIntoView({ block: "nearest" });
}

connectForm(site.examples);
form.addEventListener("submit", run);
element("stop").onclick = () => running?.abort();
prepare("Ready.");
