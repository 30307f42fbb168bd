// What the student types: the fields, the examples, and a draft that survives a reload.
import { element, typed } from "../../teach/pages/scripts/common/dom.js";

const DRAFT = `gradwalk ${location.pathname}`;
const INDENT = "    ";

export const form = typed("form", HTMLFormElement);
const menu = typed("examples", HTMLSelectElement);
const code = typed("code", HTMLTextAreaElement);

export const fields = () => /** @type {Fields} */ (Object.fromEntries(new FormData(form)));

/** @param {Site["examples"]} examples */
export function connectForm(examples) {
  function showLanguage() {
    const { language } = fields();
    for (const each in examples) element(`for-${each}`).hidden = each !== language;
    const titles = ["Examples", ...Object.keys(examples[language])];
    menu.replaceChildren(...titles.map((title) => new Option(title)));
  }

  for (const group of Object.values(examples)) fill(Object.values(group)[0]);
  withStorage((storage) => fill(JSON.parse(storage.getItem(DRAFT) ?? "{}")));
  showLanguage();
  limitToMode();

  // While the menu is in use, its first entry brings back what the student had typed.
  let own = fields();
  form.oninput = ({ target }) => {
    if (target === menu) {
      const example = examples[own.language][menu.value];
      fill(example ? { ...blank(own.language), ...example } : own);
    } else {
      own = fields();
      showLanguage();
    }
    limitToMode();
    withStorage((storage) => storage.setItem(DRAFT, JSON.stringify(fields())));
  };
  form.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    if (event.ctrlKey || event.metaKey) form.requestSubmit();
    else if (event.target === code) newLine();
    else return;
    event.preventDefault();
  };
}

function limitToMode() {
  typed("lr", HTMLInputElement).disabled = fields().mode === "forward";
}

/** @param {Fields} values */
function fill(values) {
  for (const [name, value] of Object.entries(values)) form[name].value = value;
}

/** @param {string} language */
function blank(language) {
  const controls = element(`for-${language}`).querySelectorAll("[name]");
  const emptied = [...controls].map((control) => [
    control.getAttribute("name"),
    control.querySelector("option")?.value ?? "",
  ]);
  return Object.fromEntries(emptied);
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // A browser may forbid storage. Only the draft is lost.
  }
}

/** Indents as Python would want, so that Tab can stay the key that leaves the field. */
function newLine() {
  const line = code.value.slice(0, code.selectionStart).split("\n").at(-1) ?? "";
  const indent = line.match(/^\s*/)?.[0] + (line.trimEnd().endsWith(":") ? INDENT : "");
  document.execCommand("insertText", false, `\n${indent}`); // unlike other edits, it can be undone
}

/** @param {number} number Counted from 1. */
export function selectLine(number) {
  const lines = code.value.split("\n");
  const end = lines.slice(0, number).join("\n").length;
  code.focus();
  code.setSelectionRange(end - (lines[number - 1]?.length ?? 0), end);
}

/** The command's messages name its options, which here are fields. @param {string} message */
export function withLabels(message) {
  return message.replace(/--(\w+)/g, (option, name) => {
    const label = form.querySelector(`[name="${name}"]`)?.closest("label")?.querySelector("b");
    return label ? `“${label.textContent}”` : option;
  });
}
