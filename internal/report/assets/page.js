// Draws the partitions a page at a time, and adds the copy buttons. Text from the report only ever
// becomes text nodes.
"use strict";

const PAGE_SIZE = 50;
const VERDICTS = {
  goes: "retention would delete it", stays: "stays", blocker: "blocks retention",
  blocked: "expired but blocked", active: "active", unknown: "cannot be judged",
};

const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en-US");
// Places are thousandths of the axis.
const place = (thousandths) => `${thousandths / 10}%`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(document.querySelector("svg").namespaceURI, tag), attributes, children);

const toMark = ([left, right, kind, reason, count, offset, size, newest]) =>
  ({ left, right, kind, reason, count, offset, size, newest });

function describe(mark) {
  const segments = mark.count === 1 ? `Segment ${mark.offset}` : `${number(mark.count)} segments from ${mark.offset}`;
  return `${segments}: ${VERDICTS[mark.kind]} (${mark.reason}), ${mark.size}, dated ${mark.newest}`;
}

function drawTrack(partition) {
  const track = svg("svg", { class: "track", "aria-hidden": "true" });
  for (const mark of partition.marks) {
    const shape = { class: mark.kind, x: place(mark.left), width: place(mark.right - mark.left), height: "100%" };
    track.append(svg("rect", shape, svg("title", {}, describe(mark))));
    if (mark.kind === "blocker") {
      track.append(svg("text", { class: "sign", x: place((mark.left + mark.right) / 2), y: "50%" }, "!"));
    }
  }
  if (partition.cutoff) {
    const x = place(partition.cutoff);
    track.append(svg("line", { class: "cutoff", x1: x, x2: x, y1: -3, y2: 23 }));
  }
  return track;
}

function drawTable(marks) {
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  return html("table", {},
    row("th", ["Base offset", "Segments", "Size", "Dated", "Verdict", "Reason"]),
    ...marks.map((m) => row("td", [m.offset, number(m.count), m.size, m.newest, VERDICTS[m.kind], m.reason])));
}

function drawRow(partition) {
  const scale = [partition.from, partition.why, partition.to].map((label) => html("span", {}, label));
  const row = html("details", { class: "row" }, html("summary", {},
    html("span", { class: "name" }, partition.name, html("small", {}, partition.note ?? "")),
    html("span", { class: "size" }, partition.size),
    html("span", {}, drawTrack(partition), html("span", { class: "scale" }, ...scale))));
  row.addEventListener("toggle", () => row.append(drawTable(partition.marks)), { once: true });
  return row;
}

const partitions = JSON.parse(byId("timelines").textContent).map((partition) => ({
  ...partition,
  marks: partition.marks.map(toMark),
  words: `${partition.name} ${partition.note ?? ""}`.toLowerCase(),
}));
let matches = partitions;
let first = 0;

function showFrom(index) {
  first = index;
  const shown = matches.slice(first, first + PAGE_SIZE);
  byId("rows").replaceChildren(...shown.map(drawRow));
  const among = matches.length < partitions.length ? ` that match, among ${number(partitions.length)}` : "";
  byId("status").textContent = shown.length === 0
    ? "No partition matches."
    : `Partitions ${number(first + 1)} to ${number(first + shown.length)} of ${number(matches.length)}${among}.`;
  byId("pager").hidden = matches.length <= PAGE_SIZE;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= matches.length;
}

// A topic chosen in the treemap matches exactly; typed text matches anywhere.
function applyFilter(topic) {
  const typed = byId("filter").value.trim().toLowerCase();
  const kind = byId("kind").value;
  matches = partitions.filter((p) =>
    (topic === undefined ? p.words.includes(typed) : p.topic === topic) &&
    (kind === "" || p.marks.some((mark) => mark.kind === kind)));
  showFrom(0);
}

function turnPage(by) {
  showFrom(first + by * PAGE_SIZE);
  byId("partitions").scrollIntoView();
}

function chooseTopic(topic) {
  byId("filter").value = topic;
  byId("kind").value = "";
  applyFilter(topic);
  byId("partitions").scrollIntoView();
}

// Where the clipboard is out of reach, as on plain HTTP, the command is left selected.
async function copy(command, button) {
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
}

byId("filter").addEventListener("input", () => applyFilter());
byId("kind").addEventListener("input", () => applyFilter());
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
for (const tile of document.querySelectorAll("[data-topic]")) {
  tile.addEventListener("click", () => chooseTopic(tile.dataset.topic));
  tile.addEventListener("keydown", (event) => {
    if (event.key === "Enter") chooseTopic(tile.dataset.topic);
  });
}
for (const command of document.querySelectorAll(".command pre")) {
  const button = html("button", { type: "button" }, "Copy");
  button.addEventListener("click", () => copy(command, button));
  command.after(button);
}

// Paper has no way to unfold a finding.
let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = [...document.querySelectorAll(".cause:not([open]), .more:not([open])")];
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

byId("controls").hidden = false;
applyFilter();
