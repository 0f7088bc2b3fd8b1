// The card that says why a pixel got its label.

import { $, element, fill, percent, styled } from "../dom.js";
import { get } from "../requests.js";
import { app, changed, placeKey, watch } from "./app.js";
import { stageSize, toStage } from "./camera.js";

const MOST_CLASSES = 4;
const MOST_REASONS = 5;

export function askWhy(x, y) {
  changed({ why: { x, y, place: placeKey(), serial: null, answer: null } });
}

async function refresh(why) {
  why.serial = app.state.model.serial;
  const query = { image: app.image.id, ...app.plane, x: why.x, y: why.y };
  why.answer = await get("why", query).catch((error) => ({ verdict: error.message, probabilities: [], listings: {} }));
  changed();
}

function chance([name, share]) {
  const color = app.state.classes.find((entry) => entry.name === name)?.color ?? "#888";
  const bar = styled(element("span", { className: "bar" }), { "--share": share, "--color": color });
  return element("div", { className: "chance" }, element("span", {}, name), bar, element("span", {}, percent(share, 0)));
}

function listing([title, [header, ...rows]]) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const lines = rows.slice(0, MOST_REASONS).map((row) => line("td", row));
  return element("table", {}, line("th", [title, ...header.slice(1)]), ...lines);
}

watch(() => {
  if (app.why?.place !== placeKey()) app.why = null;
  const { why, state } = app;
  $("why").hidden = !why;
  if (!why) return;
  if (why.serial === null || (why.serial !== state.model.serial && state.model.stage !== "preview")) refresh(why);
  $("why").classList.toggle("left", toStage(why.x, why.y)[0] > stageSize.width / 2);
  fill($("answer"), [why.answer], () => [
    element("p", {}, why.answer?.verdict ?? "Asking the model…"),
    ...(why.answer?.probabilities.slice(0, MOST_CLASSES).map(chance) ?? []),
    ...Object.entries(why.answer?.listings ?? {}).map(listing),
  ]);
});

$("close-why").onclick = () => changed({ why: null });
