// Asks the robot_view node what to show, and shows it.

import { listen, pressed, showSettings, walking } from "./controls.js";
import { element, fill, make, write } from "./dom.js";
import { showIncident, showIncidents, wantedIncident } from "./incidents.js";
import { drawPlot, roundUp } from "./plot.js";

const ASK_EVERY = 100; // ms
const BEAT = 500; // ms
const SILENT_BEATS = 5; // counted, not timed, so that a page that was itself asleep is patient
const HOPELESS_BEATS = 40; // a broken link may never report that it has closed
const TOO_MANY_PAGES = 1013;
const BUSY = {
  headline: "Waiting for colbag",
  detail: "It has not answered for some seconds, so nothing here is fresh.",
  next: "The computer may be busy. This page goes on by itself.",
};
const LOST = {
  headline: "Connection lost",
  detail: "colbag has stopped or cannot be reached.",
  next: "Start it again. This page reconnects by itself.",
};
const HAND_PLAYS = "It guides the arms and now and then shoves one, for the robot to learn from.";
const HAND_TEACHES = "It leads the arm to the green ball. Switch it off to teach with the mouse.";

const buttons = [...document.querySelectorAll("#commands button, #try")];
const tabs = [...document.querySelectorAll("[role=tab]")];
let socket, revision, unanswered, silence, sceneLoaded;
let namespace = "";

function showStatus({ level, headline, detail = "", next = "", calls = [], progress = null }) {
  document.body.dataset.level = level;
  write("headline", headline);
  write("detail", detail);
  write("next", next);
  const call = (name) => make("code", `ros2 service call ${namespace}/${name} std_srvs/srv/Trigger`);
  fill("calls", [namespace, calls], () => calls.map(call));
  element("progress").hidden = !progress;
  if (!progress) return;
  const [step, steps, seconds] = progress;
  Object.assign(element("steps"), { max: steps, value: step - 0.5 });
  write("step", `step ${step} of ${steps}, ${seconds} s`);
}

function showLesson(lesson) {
  element("lesson").hidden = !lesson;
  if (!lesson) return;
  const { trial, outcome, results } = lesson;
  const tally = (guided) => {
    const own = results.filter((result) => result.guided === guided);
    return own.length ? `${own.filter((one) => one.reached).length} of ${own.length} reached` : "–";
  };
  write("trial", `trial ${trial}: ${outcome}`);
  write("guided", tally(true));
  write("alone", tally(false));
  fill("results", results, () => results.map(resultRow).reverse());
}

function resultRow({ number, guided, reached, distance }) {
  const row = make("li");
  const outcome = reached ? "reached" : `missed by ${Math.round(100 * distance)} cm`;
  row.append(make("time", `trial ${number}`), make("b", guided ? "guided" : "alone"));
  row.append(make("span", outcome, reached ? "reached" : ""));
  return row;
}

function showTab(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    element(tab.value).hidden = tab !== chosen;
  }
}

function showControl({ source, who, why }) {
  element("control").dataset.source = source;
  write("who", who);
  write("why", why);
}

function showPlot({ joint, seconds, load, threshold, temperature }) {
  const known = (values) => values.filter((value) => value !== null);
  const latest = (values, digits, unit) =>
    values.at(-1) === null ? "–" : `${values.at(-1).toFixed(digits)} ${unit}`;
  const ends = [`${seconds} s ago`, "now"];
  write("plotted", joint);
  write("load", latest(load, 2, "N·m"));
  write("threshold", latest(threshold, 2, "N·m"));
  write("temperature", latest(temperature, 0, "°C"));
  const high = roundUp(Math.max(0.01, ...known(load), 1.3 * Math.max(0, ...known(threshold))));
  const loads = [
    { values: load, colour: "load", filled: true },
    { values: threshold, colour: "pain", dashed: true },
  ];
  drawPlot(element("load-plot"), loads, { low: 0, high, ends });
  const range = {
    low: 20 * Math.floor(Math.min(20, ...known(temperature)) / 20),
    high: 20 * Math.ceil(Math.max(60, ...known(temperature)) / 20),
  };
  const heat = [{ values: temperature, colour: "heat" }];
  drawPlot(element("temperature-plot"), heat, { ...range, ends });
}

function eventRow({ began, seconds, worst, joints }) {
  const row = make("li");
  const others = joints.length > 1 ? ` +${joints.length - 1}` : "";
  const peak = worst.load && `${worst.load.toFixed(2)} / ${worst.threshold?.toFixed(2)} N·m`;
  const length = seconds < 0.1 ? "briefly" : `${seconds.toFixed(1)} s`;
  row.append(make("time", began), make("b", worst.joint + others), make("span", peak ?? ""));
  row.append(make("small", length), make("small", worst.why, "why"));
  return row;
}

function qTable({ states, actions, values, visits }) {
  const table = make("table");
  const heads = ["", ...actions].map((action) => make("th", action));
  table.createTHead().insertRow().append(...heads);
  const body = table.createTBody();
  const tried = (s) => visits[s].some(Boolean);
  for (const s of [...states.keys()].sort((a, b) => tried(b) - tried(a))) {
    const row = body.insertRow();
    row.append(make("th", states[s]));
    values[s].forEach((value, a) => {
      const kind = value < 0 ? "bad" : "good";
      const cell = visits[s][a] ? make("td", value.toFixed(2), kind) : make("td", "·");
      cell.style.setProperty("--strength", `${Math.min(Math.abs(value), 1) * 60 + 6}%`);
      cell.title = `${visits[s][a]} trials`;
      row.append(cell);
    });
  }
  return table;
}

function showRobot({ title, simulated, task, joints, tables, incidents, ...robot }) {
  namespace = robot.namespace;
  write("title", title);
  write("hand-does", task === "teach" ? HAND_TEACHES : HAND_PLAYS);
  element("hand-setting").hidden = !(simulated && ["learner", "teach"].includes(task));
  element("walk").hidden = !(simulated && task === "walk");
  showIncidents(incidents);
  const menu = element("joint");
  const [first, chosen] = [menu.options[0], menu.value];
  const option = (name) => new Option(name, name, false, name === chosen);
  fill("joint", joints, () => [first, ...joints.map(option)]);
  for (const [learner, table] of Object.entries(tables)) {
    write(`${learner}-trials`, `${table.visits.flat().reduce((a, b) => a + b, 0)} trials.`);
    fill(`${learner}-table`, table, () => [qTable(table)]);
  }
}

function show(answer) {
  revision = answer.revision;
  if (answer.robot) showRobot(answer.robot);
  showStatus(answer.status);
  write("notice", answer.notice);
  for (const button of buttons) {
    button.hidden = !(button.value in answer.commands);
    button.disabled = !answer.commands[button.value];
  }
  showSettings(answer.settings);
  showLesson(answer.lesson);
  if (answer.control) showControl(answer.control);
  if (answer.plot) showPlot(answer.plot);
  if (answer.incident) showIncident(answer.incident);
  fill("events", answer.events, () => answer.events.map(eventRow));
  const legend = Object.entries(answer.legend);
  fill("drawn", legend, () => legend.map(([thing, words]) => make("span", words, thing)));
}

function ask(orders = {}) {
  if (socket?.readyState !== WebSocket.OPEN) return;
  unanswered += 1;
  const [joint, incident] = [element("joint").value || null, wantedIncident()];
  socket.send(JSON.stringify({ joint, revision, incident, pressed, walk: walking(), ...orders }));
}

function connect() {
  socket = new WebSocket(new URL("panel", location.href.replace(/^http/, "ws")));
  [revision, unanswered, silence, sceneLoaded] = [-1, 0, 0, false];
  socket.onopen = () => ask();
  socket.onmessage = ({ data }) => {
    [unanswered, silence] = [unanswered - 1, 0];
    // viser reconnects only while it has the focus, so it starts afresh with each connection.
    if (!sceneLoaded) element("scene").src = "scene";
    sceneLoaded = true;
    delete document.body.dataset.lost;
    show(JSON.parse(data));
  };
  socket.onclose = ({ code, reason }) =>
    reconnect(code === TOO_MANY_PAGES ? { ...LOST, detail: reason, next: "" } : LOST);
}

function reconnect(why) {
  socket.onclose = socket.onmessage = null;
  socket.close();
  [socket, unanswered] = [null, 0];
  showLost(why);
  for (const button of buttons) button.disabled = true;
  setTimeout(connect, 1000);
}

function beat() {
  if (!unanswered) return;
  silence += 1;
  if (silence === SILENT_BEATS) showLost(BUSY);
  if (silence === HOPELESS_BEATS) reconnect(LOST);
}

function showLost(words) {
  document.body.dataset.lost = "";
  showStatus({ level: "unknown", ...words });
  showControl({ source: null, who: "Unknown", why: "" });
  write("notice", "");
}

for (const button of buttons) button.onclick = () => ask({ command: button.value });
for (const tab of tabs) tab.onclick = () => showTab(tab);
listen(ask);
setInterval(() => unanswered || document.hidden || ask(), ASK_EVERY);
setInterval(beat, BEAT);
document.addEventListener("visibilitychange", () => {
  // A hidden page asks nothing, so what it last showed must not greet the user who returns.
  if (document.hidden && socket) showStatus({ level: "unknown", headline: "Waking" });
});
connect();
