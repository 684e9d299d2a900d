// Small helpers for the document. All text is set as text, never as HTML.

const shown = new Map();

export const element = (id) => document.getElementById(id);

/** Return text in pieces, so that a long name wraps after an underscore and not in mid-word. */
function wrapping(text) {
  return text.split(/(?<=[_/])/).flatMap((piece) => [piece, document.createElement("wbr")]);
}

export function make(tag, text = "", className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  if (text) made.append(...wrapping(text));
  return made;
}

export function write(id, text) {
  if (element(id).textContent !== text) element(id).replaceChildren(...(text && wrapping(text)));
}

/** Fill an element anew if its data have changed, so that scrolling and open menus survive. */
export function fill(id, data, children) {
  const key = JSON.stringify(data);
  if (shown.get(id) !== key) element(id).replaceChildren(...children());
  shown.set(id, key);
}
