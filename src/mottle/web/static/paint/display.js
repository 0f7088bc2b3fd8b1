// Choosing the plane, the channels and the contrast. None of it changes what the model sees.

import { $, clamp, element, fill, styled } from "../dom.js";
import { app, changed, watch } from "./app.js";

const COLORS = ["red", "green", "blue"];
const AXES = ["z", "t"];

export function turnPlane(axis, step) {
  const last = (app.image?.grid[axis] ?? 1) - 1;
  changed({ plane: { ...app.plane, [axis]: clamp(app.plane[axis] + step, 0, last) } });
}

function showSlider(axis) {
  const [box, length] = [$(`${axis}-axis`), app.image?.grid[axis] ?? 1];
  box.hidden = length < 2;
  Object.assign(box.querySelector("input"), { max: length - 1, value: app.plane[axis] });
  box.querySelector("output").textContent = `${axis} = ${app.plane[axis]}`;
  const planes = app.state.planes.filter(([image]) => image === app.image?.id);
  const painted = [...new Set(planes.map(([, t, z]) => (axis === "t" ? t : z)))].slice(0, 300);
  const tick = (at) => styled(
    element("button", { title: `Painted at ${axis} = ${at}`, onclick: () => turnPlane(axis, at - app.plane[axis]) }),
    { left: `${(100 * at) / (length - 1)}%` },
  );
  fill(box.querySelector(".ticks"), [painted, length], () => painted.map(tick));
}

function showChannels() {
  const [count, display] = [app.image?.channels ?? 1, app.display ?? {}];
  const options = (first) => [new Option(first, -1), ...Array.from({ length: count }, (_, c) => new Option(`Channel ${c + 1}`, c))];
  const isColored = display.green !== undefined;
  $("display").hidden = !app.image;
  $("channel").parentElement.hidden = count === 1;
  $("colors").hidden = !isColored || (count === 3 && app.image.dtype === "uint8");
  fill($("channel"), count, () => options("Colour"));
  $("channel").value = isColored ? -1 : display.red;
  for (const color of COLORS) {
    fill($(color), count, () => options("None"));
    $(color).value = display[color];
  }
  for (const end of ["black", "white"]) $(end).value = display[end];
}

watch(() => {
  AXES.forEach(showSlider);
  showChannels();
});

const adjust = (changes) => changed({ display: { ...app.display, ...changes } });

for (const axis of AXES) {
  $(`${axis}-axis`).querySelector("input").oninput = ({ target }) => turnPlane(axis, target.value - app.plane[axis]);
}
for (const color of COLORS) $(color).onchange = () => adjust({ [color]: Number($(color).value) });

$("channel").onchange = () => {
  const chosen = Number($("channel").value);
  const blue = app.image.channels > 2 ? 2 : -1;
  adjust(chosen < 0 ? { red: 0, green: 1, blue } : { red: chosen, green: undefined, blue: undefined });
};
$("black").oninput = () => adjust({ black: Math.min($("black").value, app.display.white - 0.02) });
$("white").oninput = () => adjust({ white: Math.max($("white").value, app.display.black + 0.02) });
$("reset-contrast").onclick = () => adjust({ black: 0, white: 1 });
