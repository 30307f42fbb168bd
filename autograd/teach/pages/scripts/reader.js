// The reader's place in the lesson, and every way to change it. Each change redraws the page.
/** @import { Numbers } from "./live/numbers.js" */
import { changesIn, hasAddress, linkTo, placeOf } from "./address.js";
import { Camera } from "./camera.js";
import { clamp, element, typed } from "./common/dom.js";
import { Graph } from "./graph.js";
import { objectionTo } from "./judge.js";
import { Bench } from "./live/bench.js";
import { wordingOf } from "./live/templates.js";
import { announce, writeStep } from "./panel.js";
import { colourOf, drawTimeline, markTimeline, scrubber } from "./timeline.js";

const PLAY_INTERVAL = 2200; // milliseconds, like the next
const ADDRESS_DELAY = 300; // browsers limit how often the address may change, as in a drag
const HELD = "The other views have the first inputs written into their formulas: reset to see them";

const guess = typed("guess", HTMLInputElement);

export class Reader {
  camera = new Camera(element("picture"));
  /** @type {Set<Step>} */
  answered = new Set();
  timer = 0;
  addressTimer = 0;
  address = ""; // the last that the page gave itself

  /**
   * @param {Lesson} lesson
   * @param {Numbers | null} numbers If the page is live.
   */
  constructor(lesson, numbers) {
    this.lesson = lesson;
    this.numbers = numbers;
    this.bench = numbers && new Bench(this, numbers);
    numbers?.restore(changesIn(location.hash));
    this.place = placeOf(lesson, location.hash);
    this.graph = this.drawLevel();
    /** The step last chosen. Switching levels does not change it, so switching back finds it. */
    this.chosen = this.step;
    this.show();
  }

  get level() {
    return this.lesson.levels[this.place.level];
  }

  get step() {
    return this.level.steps[this.place.index];
  }

  /** A step at the numbers of the moment. Until one changes, that is Python's own recording. */
  told(index = this.place.index) {
    const { steps, live } = this.level;
    if (!live || !this.numbers?.changes.length) return steps[index];
    return { ...steps[index], ...wordingOf(live.steps[index], this.numbers) };
  }

  get link() {
    return linkTo(this.lesson, this.place, this.numbers?.changes ?? []);
  }

  /** Whether a number was changed that is a given at this level, and a constant at the others. */
  get isHeldAtLevel() {
    const { numbers } = this;
    return Boolean(numbers?.changes.some(([slot]) => slot >= numbers.workings.shared));
  }

  /** The question that waits for an answer, if there is one. */
  get question() {
    return this.place.isPredicting && !this.answered.has(this.step) ? this.told().question : null;
  }

  // Moving

  /** @param {number} index */
  goTo(index) {
    this.pause();
    this.arriveAt(index);
  }

  /** Goes on, but not past an open question: the next step would give its answer away. */
  next() {
    if (this.question) this.say("Answer first, or choose “Show me”.", "hint");
    else this.goTo(this.place.index + 1);
  }

  /** @param {number} index */
  arriveAt(index) {
    const last = this.level.steps.length - 1;
    this.place.index = clamp(index, 0, last);
    this.chosen = this.step;
    this.show();
    if (this.question || this.place.index === last) this.pause();
    if (this.question && document.activeElement !== scrubber) guess.focus();
  }

  /** @param {number} level */
  switchLevel(level) {
    if (this.isHeldAtLevel) return;
    this.pause();
    this.place = { ...this.place, level, index: this.chosen.counterparts[level] };
    this.show();
  }

  followLink() {
    if (location.hash === this.address) return;
    this.numbers?.restore(changesIn(location.hash));
    this.bench?.forget();
    this.place = placeOf(this.lesson, location.hash);
    this.goTo(this.place.index);
  }

  /**
   * Goes to the step that gives a card its gradient, or that crosses an edge.
   * @param {string} id
   */
  goToPart(id) {
    const isAbout = (/** @type {Step} */ step) => [...step.cards, ...step.edges].includes(id);
    const found = this.level.steps.findIndex((step) => step.phase !== "forward" && isAbout(step));
    if (found >= 0) this.goTo(found);
  }

  togglePlay() {
    if (this.timer) return this.pause();
    if (this.question) return this.next();
    this.timer = setInterval(() => this.arriveAt(this.place.index + 1), PLAY_INTERVAL);
    element("play").ariaPressed = "true";
    this.arriveAt((this.place.index + 1) % this.level.steps.length);
  }

  pause() {
    clearInterval(this.timer);
    this.timer = 0;
    element("play").ariaPressed = "false";
  }

  /** Follows a change of numbers, which makes every question a new one. */
  renumber() {
    this.answered.clear();
    this.draw(true);
    clearTimeout(this.addressTimer);
    this.addressTimer = setTimeout(() => this.setAddress(), ADDRESS_DELAY);
  }

  // Predict first

  togglePredicting() {
    this.place.isPredicting = !this.place.isPredicting;
    this.answered.clear();
    this.goTo(this.place.index);
  }

  check() {
    if (!this.question) return;
    const objection = objectionTo(guess.value, this.question);
    if (objection) guess.select();
    else this.reveal();
    this.say(objection ?? "✓ Right.", objection ? "wrong" : "right");
  }

  reveal() {
    this.answered.add(this.step);
    this.show();
    element("next").focus();
  }

  /** @type {(verdict: string, kind: "right" | "wrong" | "hint") => void} */
  say(verdict, kind) {
    Object.assign(element("verdict"), { textContent: verdict, className: kind });
    element("verdict").scrollIntoView({ block: "nearest" });
  }

  // Drawing

  drawLevel() {
    const graph = new Graph(this.camera.frame, this.level, this.lesson.recorded, this.numbers);
    this.camera.fit(true);
    graph.fitText();
    drawTimeline(this.level.steps);
    return graph;
  }

  show() {
    this.draw();
    this.follow();
    this.setAddress();
  }

  draw(isEdit = false) {
    const { lesson, place, question } = this;
    const step = this.told();
    const [phase, count] = [lesson.phases[step.phase], this.level.steps.length];
    if (this.graph.level !== this.level) this.graph = this.drawLevel();
    document.body.dataset.phase = step.phase;
    document.body.style.setProperty("--phase", colourOf(step.phase));
    element("phase").textContent = phase;
    element("predict").ariaPressed = String(place.isPredicting);
    const menu = typed("level", HTMLSelectElement);
    Object.assign(menu, { selectedIndex: place.level, disabled: this.isHeldAtLevel });
    menu.title = this.isHeldAtLevel ? HELD : "How much detail to show (L)";
    guess.value = element("verdict").textContent = "";
    guess.ariaLabel = question?.spoken ?? null;
    markTimeline(place.index, count);
    announce(`Step ${place.index + 1} of ${count}. ${phase}. ${(question ?? step).spoken}`);
    this.graph.show(place.index, question);
    this.bench?.show();
    this.write(step, question, isEdit);
    if (hasAddress) element("link").setAttribute("href", this.link);
  }

  write(step = this.told(), question = this.question, isEdit = false) {
    const table = step.table.map((index) => this.told(index));
    writeStep(step, question, table, isEdit);
  }

  setAddress() {
    if (hasAddress) location.replace((this.address = this.link));
  }

  follow() {
    this.camera.follow(this.graph.litBy(this.step));
    this.camera.follow(this.graph.find(this.step.cards)); // where not all fits, these come first
  }

  resize() {
    this.camera.fit(true);
    this.graph.fitText();
    this.write();
    this.follow();
  }
}
