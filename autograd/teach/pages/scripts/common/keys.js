// Keyboard shortcuts, which leave alone the keys that the control in focus needs.

/** @param {Record<string, () => void>} shortcuts By key, such as "q" or "Shift+ArrowLeft". */
export function listenForKeys(shortcuts) {
  document.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || isForTheControl(event)) return;
    const { key } = event;
    const shifted = event.shiftKey ? shortcuts[`Shift+${key}`] : undefined;
    const action = shifted ?? shortcuts[key] ?? shortcuts[key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  };
}

/** @param {KeyboardEvent} event */
function isForTheControl({ key, target }) {
  if (target instanceof HTMLInputElement && target.type === "text") {
    return key.length === 1 || (target.value !== "" && key !== "Escape");
  }
  if (target instanceof HTMLSelectElement && "searchable" in target.dataset) {
    return key !== "Escape"; // letters and arrows choose among its options
  }
  return key === " " && target instanceof Element && target.matches("button, select");
}
