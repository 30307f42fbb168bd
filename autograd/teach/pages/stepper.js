// Shows steps that were worked out in Python. No derivative is computed here.
"use strict";

const PLAY_INTERVAL = 2200; // milliseconds
const TOLERANCE = 0.02; // a student works from numbers of three digits
const LEGIBLE = 0.66; // below this scale, the view follows the step instead of fitting the graph
const MARGIN = 16;

const $ = (id) => document.getElementById(id);
const root = document.documentElement;
const picture = $("picture");
const { levels, first, phases } = JSON.parse($("data").textContent);
const isFramed = window !== window.top;
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

let level, svg, parts, player;
let index = 0;
let isPredicting = false;
let answered = new Set();
const isAsking = () => isPredicting && level.steps[index].answer !== null && !answered.has(index);

// The graph

function load(next) {
  level = next;
  answered = new Set();
  picture.innerHTML = level.svg;
  svg = picture.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  Object.assign(svg.style, { width: `${width}px`, height: `${height}px` });
  parts = new Map([...svg.querySelectorAll(".node, .edge")].map((g) => [g.dataset.id, g]));
  for (const text of svg.querySelectorAll("text")) text.dataset.final = text.textContent;

  const count = level.steps.length;
  const stops = level.steps.map(({ phase }, i) => `var(--${phase}) 0 ${(100 * (i + 1)) / count}%`);
  $("scrubber").max = count;
  $("scrubber").style.setProperty("--track", `linear-gradient(to right, ${stops})`);
  $("level").value = level.name;
  fit(true);
}

// `content` is true for the picture's own text, false for nothing, or a text to stand in for it.
function write(text, content) {
  text.classList.toggle("unknown", !content);
  text.textContent = typeof content === "string" ? content : text.dataset.final;
}

// Replays the steps so far, to find which numbers are known by now.
function paint(step) {
  const computed = new Set(), crossed = new Set(), gradients = {};
  for (const done of level.steps.slice(0, isAsking() ? index : index + 1)) {
    done.cards.forEach((id) => computed.add(id));
    if (done.phase === "backward") done.edges.forEach((id) => crossed.add(id));
    Object.assign(gradients, done.gradients);
  }
  const lit = new Set([...step.cards, ...step.edges.flatMap((id) => [id, ...level.ends[id]])]);
  // A local derivative may use any operand, so they all stay readable.
  const read = Object.values(level.ends).flatMap(([source, target]) => (target === step.via ? [source] : []));
  picture.classList.toggle("overview", step.list);
  for (const [id, part] of parts) {
    part.classList.toggle("lit", lit.has(id));
    part.classList.toggle("read", read.includes(id));
    part.classList.toggle("crossed", crossed.has(id));
    part.classList.toggle("target", step.cards.includes(id) && !step.list);
    part.classList.toggle("upstream", step.via === id);
    for (const text of part.querySelectorAll("text.value")) write(text, computed.has(id));
    for (const text of part.querySelectorAll("text.local")) write(text, crossed.has(id));
    for (const text of part.querySelectorAll("text.grad")) {
      const isAwaited = step.phase !== "forward" && text.dataset.final.startsWith("∂ ");
      write(text, gradients[id] ?? (isAwaited && "∂ ?"));
    }
  }
  follow([...lit].map((id) => parts.get(id)));
  follow(step.cards.map((id) => parts.get(id))); // where not everything fits, these come first
}

// Pan and zoom

const view = { x: 0, y: 0, scale: 1 };

function move(dx, dy, isGliding = false) {
  const { width, height } = svg.viewBox.baseVal;
  // Some of the graph always stays in sight.
  view.x = clamp(view.x + dx, 60 - width * view.scale, picture.clientWidth - 60);
  view.y = clamp(view.y + dy, 40 - height * view.scale, picture.clientHeight - 40);
  picture.classList.toggle("gliding", isGliding);
  svg.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
}

function fit(mustBeLegible = false) {
  const { width, height } = svg.viewBox.baseVal;
  const { clientWidth, clientHeight } = picture;
  const whole = Math.min((clientWidth - MARGIN) / width, (clientHeight - MARGIN) / height);
  view.scale = clamp(mustBeLegible && whole < LEGIBLE ? 0.95 : whole, 0.02, parseFloat(getComputedStyle(root).fontSize) / 9);
  view.x = (clientWidth - width * view.scale) / 2;
  view.y = (clientHeight - height * view.scale) / 2;
  move(0, 0);
}

function zoom(factor, x = picture.clientWidth / 2, y = picture.clientHeight / 2) {
  const change = clamp(view.scale * factor, 0.02, 12) / view.scale;
  view.scale *= change;
  move((x - view.x) * (1 - change), (y - view.y) * (1 - change));
}

// Pans just far enough to bring `elements` into sight.
function follow(elements) {
  if (!elements.length) return;
  const whole = svg.getBoundingClientRect();
  const boxes = elements.map((element) => element.getBoundingClientRect());
  const scale = (view.scale * svg.viewBox.baseVal.width) / whole.width; // it may be gliding
  const shift = (near, far, offset, room) => {
    const low = offset + scale * (Math.min(...boxes.map((box) => box[near])) - whole[near]);
    const high = offset + scale * (Math.max(...boxes.map((box) => box[far])) - whole[near]);
    if (high - low > room - 2 * MARGIN) return (room - low - high) / 2;
    return low < 0 ? MARGIN - low : high > room ? room - MARGIN - high : 0;
  };
  if (!whole.width) return; // in a notebook, the frame may not be shown yet
  move(shift("left", "right", view.x, picture.clientWidth), shift("top", "bottom", view.y, picture.clientHeight), true);
}

const pointers = new Map();
let dragged = 0;

picture.onpointerdown = (event) => {
  pointers.set(event.pointerId, event);
  dragged = 0;
};
window.onpointerup = window.onpointercancel = (event) => pointers.delete(event.pointerId);
window.onpointermove = (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  pointers.set(event.pointerId, event);
  const [dx, dy] = [event.x - last.x, event.y - last.y];
  dragged += Math.hypot(dx, dy);
  move(dx / pointers.size, dy / pointers.size);
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  if (other) {
    const apart = (pointer) => Math.hypot(pointer.x - other.x, pointer.y - other.y) || 1;
    const { left, top } = picture.getBoundingClientRect();
    zoom(apart(event) / apart(last), (event.x + other.x) / 2 - left, (event.y + other.y) / 2 - top);
  }
};
picture.onwheel = (event) => {
  if (isFramed && !event.ctrlKey) return; // the notebook around it must still scroll
  event.preventDefault();
  const { left, top } = picture.getBoundingClientRect();
  zoom(Math.exp(-event.deltaY / 400), event.x - left, event.y - top);
};
picture.onclick = (event) => {
  const id = event.target.closest(".node, .edge")?.dataset.id;
  const isAbout = (step) => step.phase === "backward" && [...step.cards, ...step.edges].includes(id);
  const found = level.steps.findIndex(isAbout);
  if (dragged < 5 && found >= 0) go(found);
};

// Steps

function show() {
  const step = level.steps[index];
  const count = level.steps.length;
  document.body.dataset.phase = step.phase;
  document.body.style.setProperty("--phase", `var(--${step.phase})`);
  document.body.classList.toggle("asking", isAsking());
  $("phase").textContent = phases[step.phase];
  for (const id of ["title", "formula", "notes"]) $(id).innerHTML = step[id];
  $("formula").classList.toggle("list", step.list);
  $("formula").dataset.text = step.text;
  $("question").hidden = !isAsking();
  $("prompt").textContent = Array.isArray(step.answer) ? "What shape is the result?" : "What number does it give?";
  $("guess").value = $("verdict").textContent = "";
  $("scrubber").value = index + 1;
  $("previous").ariaDisabled = index === 0;
  $("next").ariaDisabled = index === count - 1;
  $("link").textContent = `${index + 1} / ${count}`;
  if (!isFramed) {
    const place = { step: index + 1, ...(level !== levels[first] && { level: level.name }) };
    $("link").href = `#${new URLSearchParams(place)}`;
  }
  paint(step);
  shrinkToFit();
}

function shrinkToFit() {
  const panel = $("panel");
  for (let size = 1; size > 0.5; size -= 0.06) {
    panel.style.setProperty("--shrink", size);
    const isTooWide = $("formula").offsetWidth > $("sheet").offsetWidth;
    if (!isTooWide && panel.scrollHeight <= panel.clientHeight) break;
  }
}

function go(to) {
  index = clamp(to, 0, level.steps.length - 1);
  show();
  if (!isFramed) location.replace($("link").href);
  if (isAsking() || index === level.steps.length - 1) play(false);
  if (isAsking() && document.activeElement !== $("scrubber")) $("guess").focus();
}

function play(isPlaying) {
  clearInterval(player);
  player = isPlaying && setInterval(() => go(index + 1), PLAY_INTERVAL);
  $("play").ariaPressed = isPlaying;
  if (isPlaying) go((index + 1) % level.steps.length);
}

function step(to) {
  play(false);
  go(to);
}

// Keeps the phase, and the place within it, as far as another level can.
function switchLevel(next) {
  const { phase } = level.steps[index];
  const within = ({ steps }) => steps.flatMap((each, i) => (each.phase === phase ? [i] : []));
  const [before, after] = [within(level), within(next)];
  const share = before.indexOf(index) / Math.max(before.length - 1, 1);
  load(next);
  step(after[Math.round(share * (after.length - 1))]);
}

function openLink() {
  if (level && location.hash === $("link").hash) return;
  const place = new URLSearchParams(location.hash.slice(1));
  const named = levels.find(({ name }) => name === place.get("level")) ?? levels[first];
  if (named !== level) load(named);
  index = clamp((parseInt(place.get("step")) || 1) - 1, 0, level.steps.length - 1);
  show();
}

// Predict first

// Numbers as people type them: −0.5, 0,5, 1/2, 5e-1, 5×10^-1.
function readNumber(text) {
  const plain = text.replace(/[−–]/g, "-").replace(/\s/g, "").replace(",", ".").replace(/[×x*]10\^/, "e");
  const [top, bottom = "1", ...rest] = plain.split("/");
  return top && bottom && !rest.length ? Number(top) / Number(bottom) : NaN;
}

function judge(text, answer) {
  if (Array.isArray(answer)) {
    const lengths = text.match(/\d+/g);
    if (!lengths) return "Type a shape, such as 4×3.";
    return String(lengths) === String(answer) ? null : "Not that shape. Try again.";
  }
  const guess = readNumber(text);
  const isNear = (x) => Math.abs(x - answer) <= TOLERANCE * Math.abs(answer);
  if (Number.isNaN(guess)) return "Type a number, such as −0.5 or 1/2.";
  return isNear(guess) ? null : isNear(-guess) ? "Not quite: check the sign." : "Not quite. Try again.";
}

function say(verdict, kind) {
  Object.assign($("verdict"), { textContent: verdict, className: kind });
  shrinkToFit();
}

function reveal() {
  answered.add(index);
  show();
  $("next").focus();
}

$("question").onsubmit = (event) => {
  event.preventDefault();
  const objection = judge($("guess").value, level.steps[index].answer);
  if (objection) $("guess").select();
  else reveal();
  say(objection ?? "✓ Right.", objection ? "wrong" : "right");
};

// Controls

const actions = {
  previous: () => step(index - 1),
  next: () => step(index + 1),
  play: () => play(!player),
  "zoom-in": () => zoom(1.25),
  "zoom-out": () => zoom(0.8),
  fit: () => fit(),
  reveal,
  theme: () => (root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark"),
  predict: () => {
    $("predict").ariaPressed = isPredicting = !isPredicting;
    answered = new Set();
    step(index);
  },
};
const keys = {
  ArrowLeft: actions.previous, PageUp: actions.previous,
  ArrowRight: actions.next, PageDown: actions.next,
  Home: () => step(0), End: () => step(Infinity),
  " ": actions.play, q: actions.predict, t: actions.theme,
  l: () => switchLevel(levels[(levels.indexOf(level) + 1) % levels.length]),
  "+": actions["zoom-in"], "=": actions["zoom-in"], "-": actions["zoom-out"], 0: actions.fit,
};
const pans = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

document.onkeydown = (event) => {
  const { key, target } = event;
  const isTyping = target === $("guess") && (target.value || /^[^a-z]$/.test(key));
  const isPressing = key === " " && target.matches("button, select");
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping || isPressing) return;
  const action = event.shiftKey && pans[key] ? () => move(...pans[key], true) : keys[key] ?? keys[key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
};
for (const [id, action] of Object.entries(actions)) $(id).onclick = action;
$("scrubber").oninput = () => step($("scrubber").value - 1);
$("level").append(...levels.map(({ name }) => new Option(name)));
$("level").onchange = () => switchLevel(levels[$("level").selectedIndex]);
$("levels").hidden = levels.length < 2;

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => (root.dataset.theme = dark.matches ? "dark" : "light");
dark.onchange();
window.onhashchange = openLink;
openLink();
new ResizeObserver(() => {
  fit(true);
  paint(level.steps[index]);
  shrinkToFit();
}).observe(picture);
