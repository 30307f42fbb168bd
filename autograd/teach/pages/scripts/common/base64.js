// Bytes that Python wrote as text.

/** @param {string} text In base 64. */
export const decoded = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
