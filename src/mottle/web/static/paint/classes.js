// The list of classes, with their areas, and the model's accuracy.

import { $, element, iconButton, percent, styled } from "../dom.js";
import { app, changed, classOf, watch } from "./app.js";
import { overlayLayer } from "./layers.js";
import { act } from "./project.js";

const rows = new Map();

function takeUp(value) {
  changed({ value, tool: ["brush", "polygon", "fill"].includes(app.tool) ? app.tool : "brush" });
}

export const takeUpNumber = (place) => app.state.classes[place] && takeUp(app.state.classes[place].value);

export function rename(value) {
  if (!classOf(value)) return;
  takeUp(value);
  const name = rowOf(value).querySelector(".name");
  name.readOnly = false;
  name.focus();
  name.select();
}

function nameField(value) {
  const name = element("input", { className: "name", readOnly: true, maxLength: 200, ariaLabel: "Class name", spellcheck: false });
  name.ondblclick = () => rename(value);
  name.onfocus = () => takeUp(value);
  name.onkeydown = ({ key, isComposing }) => {
    if (key === "Enter" && name.readOnly) return rename(value);
    if (key === "Escape") name.value = classOf(value).name;
    if (["Enter", "Escape"].includes(key) && !isComposing) name.blur();
  };
  name.onblur = async () => {
    if (name.readOnly) return;
    const typed = name.value.trim();
    if (typed && classOf(value) && typed !== classOf(value).name) await act({ do: "describeclass", value, name: typed });
    name.readOnly = true;
    name.setSelectionRange(0, 0);
    changed();
  };
  return name;
}

function rowOf(value) {
  if (rows.has(value)) return rows.get(value);
  const color = element("input", { type: "color", title: "Change the colour" });
  color.onchange = () => act({ do: "describeclass", value, color: color.value });
  const stopping = (call) => (event) => {
    event.stopPropagation();
    call();
  };
  const row = element("li", { className: "class", onclick: () => takeUp(value) },
    element("kbd"), color, nameField(value),
    element("span", { className: "area" }), element("span", { className: "right" }),
    element("span", { className: "actions" },
      iconButton("pencil", "Rename", stopping(() => rename(value))),
      iconButton("cross", "Remove, with its paint; undo brings it back", stopping(() => act({ do: "removeclass", value }))),
    ),
  );
  rows.set(value, row);
  return row;
}

function showArea(row, value) {
  const { pixels = {} } = overlayLayer.shown ?? {};
  const share = pixels[value] / (Object.values(pixels).reduce((sum, count) => sum + count, 0) || 1);
  const { spacing = {}, unit } = app.image ?? {};
  const size = (pixels[value] * (spacing.x ?? 1) * (spacing.y ?? 1)).toLocaleString("en", { maximumSignificantDigits: 4 });
  styled(row, { "--share": share || 0 });
  Object.assign(row.querySelector(".area"), {
    textContent: value in pixels ? percent(share) : "–",
    title: value in pixels ? `${size} ${spacing.x ? `${unit}²` : "pixels"}` : "",
  });
}

function showClass(entry, place) {
  const row = styled(rowOf(entry.value), { "--color": entry.color });
  const [color, name] = row.querySelectorAll("input");
  if ($("classes").children[place] !== row) $("classes").insertBefore(row, $("classes").children[place] ?? null);
  row.ariaCurrent = String(entry.value === app.value);
  row.querySelector("kbd").textContent = place < 9 ? place + 1 : "";
  if (color.dataset.saved !== entry.color) color.value = color.dataset.saved = entry.color;
  if (name.readOnly) name.value = name.title = entry.name;
  row.querySelector(".right").textContent = entry.accuracy === null ? "–" : percent(entry.accuracy, 0);
  showArea(row, entry.value);
}

function showAccuracy() {
  const { stage, is_current, accuracy, held_out } = app.state.model;
  const isLearning = !is_current || stage === "preview";
  const parts = held_out === "images" ? "the paint of images or slices" : "parts of your strokes";
  $("accuracy").textContent = accuracy === null ? "–" : percent(accuracy);
  $("accuracy-note").textContent = accuracy !== null ? `Right on ${parts} that the model did not learn from.`
    : stage === "full" ? "Paint more of each class, in several places."
    : stage === "preview" ? "Checking…" : "Paint two classes to start.";
  $("model").dataset.stage = isLearning && stage !== "unpainted" ? "learning" : stage;
}

watch(() => {
  const { classes, unknown } = app.state;
  if (!classOf(app.value)) app.value = classes[0]?.value ?? 0;
  for (const [value, row] of rows) {
    if (!classOf(value) && rows.delete(value)) row.remove();
  }
  classes.forEach(showClass);
  showArea($("unknown-row"), 0);
  showAccuracy();
  if (!app.unsaved.length) $("marks-unknown").checked = unknown;
  const plane = app.image?.grid.z > 1 ? "Slice" : app.image?.grid.t > 1 ? "Frame" : "Area";
  $("area-title").textContent = overlayLayer.shown?.is_whole === false ? "In view" : plane;
});

$("add-class").onclick = async () => rename(await act({ do: "addclass" }));
$("marks-unknown").onchange = ({ target }) => act({ do: "markunknown", wanted: target.checked });
