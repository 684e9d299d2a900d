// What the user can set and steer. Each change goes out through `ask`.

import { element, write } from "./dom.js";

const SETTLING = 1500; // ms for which a control shows the user's choice, until the node's is back
const WAYS = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowLeft: [0, 1], ArrowRight: [0, -1] };

const [slider, hand, pad] = ["sensitivity", "hand", "walk"].map(element);
const held = new Set();
let changedAt = -Infinity;
let sliding = false;
/** Whether the pointer is down in the scene, which tells of a drag only while it moves. */
export let pressed = false;

const chosen = () => Number((2 ** slider.value).toPrecision(2));

function showSensitivity(value) {
  const share = `${Math.round(100 / value)}% of the usual load hurts`;
  write("sensitivity-value", `× ${value}: ${value === 1 ? "as calibrated" : share}`);
}

export function showSettings(settings) {
  slider.disabled = !("sensitivity" in settings);
  hand.disabled = !("hand" in settings);
  if (sliding || performance.now() - changedAt < SETTLING) return;
  hand.checked = settings.hand;
  if (slider.disabled) return;
  slider.value = Math.log2(settings.sensitivity);
  showSensitivity(settings.sensitivity);
}

/** Return the shares of the top speeds, forward and to the left, or null if no arrow is held. */
export function walking() {
  const sum = (axis) => [...held].reduce((total, way) => total + WAYS[way][axis], 0);
  return held.size ? [sum(0), sum(1)] : null;
}

export function listen(ask) {
  function set(change) {
    [changedAt, sliding] = [performance.now(), false];
    ask(change);
  }
  slider.oninput = () => {
    sliding = true;
    showSensitivity(chosen());
  };
  slider.onchange = () => set({ sensitivity: chosen() });
  slider.onblur = () => (sliding = false);
  hand.onchange = () => set({ hand: hand.checked });

  function hold(way, down) {
    if (held.has(way) === down) return;
    held[down ? "add" : "delete"](way);
    pad.querySelector(`[value=${way}]`).setAttribute("aria-pressed", down);
    ask({ walk: walking() ?? [0, 0] });
  }
  function onKey(event) {
    if (pad.hidden || !(event.key in WAYS)) return;
    if (event.type === "keydown" && event.target.matches("[type=range], select")) return;
    event.preventDefault();
    hold(event.key, event.type === "keydown");
  }
  function takeKeys(frame) {
    frame.addEventListener("keydown", onKey, true);
    frame.addEventListener("keyup", onKey, true);
    frame.addEventListener("blur", () => [...held].forEach((way) => hold(way, false)));
  }
  for (const button of pad.children) {
    button.onpointerdown = () => hold(button.value, true);
    button.onpointerup = button.onpointerleave = () => hold(button.value, false);
    button.oncontextmenu = (event) => event.preventDefault(); // a long press on a phone
  }
  takeKeys(window);
  element("scene").onload = ({ target: { contentWindow: scene } }) => {
    takeKeys(scene);
    pressed = false;
    for (const type of ["pointerdown", "pointerup", "pointercancel", "blur"]) {
      scene.addEventListener(type, () => (pressed = type === "pointerdown"), type !== "blur");
    }
  };
}
