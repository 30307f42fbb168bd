// Starts the playground, and connects its buttons and keys.
import { unpackData } from "../../../autograd/teach/pages/scripts/common/data.js";
import { element } from "../../../autograd/teach/pages/scripts/common/dom.js";
import { listenForKeys } from "../../../autograd/teach/pages/scripts/common/keys.js";
import {
  followSystemTheme,
  onThemeChange,
  switchTheme,
} from "../../../autograd/teach/pages/scripts/common/theme.js";
import { Controls } from "./controls.js";
import { displayOf } from "./display.js";
import { Picker } from "./picker.js";
import { listenForRate } from "./rate.js";
import { download, weightsFile } from "./weights.js";

followSystemTheme();
/** @type {Setup} */
const setup = await unpackData();
const picker = new Picker(setup, () => controls.redraw());
const controls = new Controls(setup.worker, displayOf(setup, picker));
controls.send("start", setup);

/** By the id of the button. */
const actions = {
  train: () => controls.toggle(),
  step: () => controls.step(),
  reset: () => controls.send("reset"),
  renew: () => controls.send("renew"),
  save: async () =>
    download(weightsFile(setup, await controls.send("look")), "weights.safetensors"),
  walk: () => picker.walk(() => controls.pause()),
  theme: switchTheme,
};
for (const [id, action] of Object.entries(actions)) element(id).onclick = action;
const { train, step, reset, renew, walk, theme } = actions;
listenForKeys({
  " ": train,
  s: step,
  r: reset,
  n: renew,
  w: walk,
  t: theme,
  ArrowLeft: () => picker.pick(picker.example - 1),
  ArrowRight: () => picker.pick(picker.example + 1),
});
listenForRate(setup.rates[0], (rate) => controls.send("setRate", rate));

reset();
addEventListener("resize", () => controls.redraw());
onThemeChange(() => controls.redraw());
