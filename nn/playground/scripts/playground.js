// Starts the playground, and connects its buttons and keys.
import { unpackData } from "../../../autograd/teach/pages/scripts/data.js";
import { element } from "../../../autograd/teach/pages/scripts/dom.js";
import { listenForKeys } from "../../../autograd/teach/pages/scripts/keys.js";
import { load } from "../../../autograd/teach/pages/scripts/machine.js";
import { followSystemTheme, switchTheme } from "../../../autograd/teach/pages/scripts/theme.js";
import { Controls } from "./controls.js";
import { listenForRate } from "./rate.js";
import { Trainer } from "./trainer.js";
import { download, weightsFile } from "./weights.js";

followSystemTheme();
/** @type {Setup} */
const setup = await unpackData();
const trainer = new Trainer(setup, await load(setup.machine));
const controls = new Controls(trainer);

/** By the id of the button. */
const actions = {
  train: () => controls.toggle(),
  step: () => controls.step(),
  reset: () => controls.reset(),
  renew: () => controls.renew(),
  save: () => download(weightsFile(trainer), "weights.safetensors"),
  theme: switchTheme,
};
for (const [id, action] of Object.entries(actions)) element(id).onclick = action;
const { train, step, reset, renew, theme } = actions;
listenForKeys({ " ": train, s: step, r: reset, n: renew, t: theme });
listenForRate(trainer.rate, (rate) => trainer.setRate(rate));

controls.reset();
addEventListener("resize", () => controls.redraw());
new MutationObserver(() => controls.redraw()).observe(document.documentElement, {
  attributeFilter: ["data-theme"],
});
