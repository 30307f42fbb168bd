// The stepper page: connects the controls to the reader. Python has worked out every step.
import { unpackData } from "./common/data.js";
import { element, typed } from "./common/dom.js";
import { listenForKeys } from "./common/keys.js";
import { followSystemTheme, switchTheme } from "./common/theme.js";
import { listenForGestures } from "./gestures.js";
import { connect } from "./live/controls.js";
import { loadNumbers } from "./live/numbers.js";
import { Reader } from "./reader.js";
import { scrubber } from "./timeline.js";

const ZOOM = 1.25;
const PAN = 60; // pixels

/** @type {Lesson} */
const lesson = await unpackData();
const menu = typed("level", HTMLSelectElement);
menu.append(...lesson.levels.map(({ key, name }) => new Option(name, key)));
element("levels").hidden = lesson.levels.length < 2;
followSystemTheme();

const numbers = lesson.workings && (await loadNumbers(lesson.workings).catch(withoutWebAssembly));
element("bench").hidden = !numbers;
const reader = new Reader(lesson, numbers);
const { camera, bench } = reader;

/** @param {unknown} error */
function withoutWebAssembly(error) {
  console.error(error);
  element("caveat").textContent = "This page is a recording: WebAssembly cannot run here.";
  return null;
}

const buttons = {
  previous: () => reader.goTo(reader.place.index - 1),
  next: () => reader.next(),
  play: () => reader.togglePlay(),
  predict: () => reader.togglePredicting(),
  reveal: () => reader.reveal(),
  theme: switchTheme,
  "zoom-in": () => camera.zoom(ZOOM),
  "zoom-out": () => camera.zoom(1 / ZOOM),
  fit: () => camera.fit(),
};
for (const [id, action] of Object.entries(buttons)) element(id).onclick = action;

listenForKeys({
  ...(bench && connect(bench)),
  ArrowLeft: buttons.previous,
  PageUp: buttons.previous,
  ArrowRight: buttons.next,
  PageDown: buttons.next,
  Home: () => reader.goTo(0),
  End: () => reader.goTo(Infinity),
  Escape: () => element("predict").focus(), // out of the answer box, where letters are text
  " ": buttons.play,
  q: buttons.predict,
  t: buttons.theme,
  l: () => reader.switchLevel((reader.place.level + 1) % lesson.levels.length),
  "+": buttons["zoom-in"],
  "=": buttons["zoom-in"],
  "-": buttons["zoom-out"],
  0: buttons.fit,
  "Shift+ArrowLeft": () => camera.pan(PAN, 0, true),
  "Shift+ArrowRight": () => camera.pan(-PAN, 0, true),
  "Shift+ArrowUp": () => camera.pan(0, PAN, true),
  "Shift+ArrowDown": () => camera.pan(0, -PAN, true),
});

listenForGestures(camera, bench, (tapped) => {
  if (tapped.closest("[data-slot]")) return element("amount").focus();
  reader.goToPart(tapped.closest(".node, .edge")?.getAttribute("data-id") ?? "");
});

menu.onchange = () => reader.switchLevel(menu.selectedIndex);
scrubber.oninput = () => reader.goTo(scrubber.valueAsNumber - 1);
element("question").onsubmit = (event) => {
  event.preventDefault();
  reader.check();
};
window.onhashchange = () => reader.followLink();
new ResizeObserver(() => reader.resize()).observe(camera.frame);
