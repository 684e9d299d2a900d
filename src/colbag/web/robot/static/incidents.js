// The black box's incidents, and the plot of the one that the user has opened.

import { element, fill, make, write } from "./dom.js";
import { drawPlot, roundUp } from "./plot.js";

const COLOURS = ["load", "touch", "heat", "fine"];
const dialog = element("incident");
let wanted = null;

/** Return the key of the incident whose plot is still to come, if any. */
export const wantedIncident = () => (dialog.open ? wanted : null);

function title({ kind, joints }) {
  const others = joints.length > 1 ? ` +${joints.length - 1}` : "";
  return joints.length ? `${kind} in ${joints[0]}${others}` : kind;
}

function open(incident) {
  wanted = incident.key;
  write("incident-title", title(incident));
  write("incident-cause", `${incident.date}: ${incident.cause}`);
  write("incident-lines", "Reading the recording…");
  element("incident-plot").hidden = true;
  dialog.showModal();
}

function row(incident) {
  const [item, button] = [make("li"), make("button")];
  button.append(make("b", title(incident)), make("time", incident.date));
  button.append(make("small", incident.cause));
  button.onclick = () => open(incident);
  item.append(button);
  return item;
}

export function showIncidents(incidents) {
  fill("incidents", incidents, () => incidents.map(row));
}

export function showIncident({ key, start, end, joints, problem }) {
  if (key !== wanted) return;
  wanted = null;
  if (problem) return write("incident-lines", `No plot: ${problem}.`);
  const lines = Object.values(joints).map((values, k) => ({ values, colour: COLOURS[k] }));
  const names = Object.keys(joints).map((name, k) => make("span", name, COLOURS[k]));
  element("incident-lines").replaceChildren(...names, make("span", "limit", "threshold"));
  element("incident-plot").hidden = false;
  const high = roundUp(Math.max(1.2, ...lines.flatMap((line) => line.values)));
  const limit = { values: [1, 1], colour: "pain", dashed: true };
  const ends = [`${(-start).toFixed(1)} s before`, `${end.toFixed(1)} s after`];
  const series = [limit, ...lines.reverse()];
  window.onresize = () => drawPlot(element("incident-plot"), series, { low: 0, high, ends });
  window.onresize();
}
