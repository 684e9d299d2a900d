// Small helpers for the document. All text is set as text, never as HTML.

const shown = new Map();

export const element = (id) => document.getElementById(id);

/** A name stays on one line if it can, and else wraps after an underscore, not in mid-word. */
function name(word) {
  const whole = Object.assign(document.createElement("bdi"), { className: "name" });
  for (const piece of word.split(/(?<=_)/)) whole.append(piece, document.createElement("wbr"));
  return whole;
}

const wrapping = (text) => text.split(/(\S*_\S*)/).map((part, k) => (k % 2 ? name(part) : part));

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
