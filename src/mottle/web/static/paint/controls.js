// The tool bars and the keyboard. A button's `data-key` presses it.

import { $, clamp, element } from "../dom.js";
import { app, changed, watch } from "./app.js";
import { camera, fit, zoom } from "./camera.js";
import { takeUpNumber } from "./classes.js";
import { turnPlane } from "./display.js";
import { openImage, turnImage } from "./images.js";
import { dropCorner, finishDraft, holdSpace, leaveDraft } from "./pointer.js";
import { act, withdrawStroke } from "./project.js";

const SIZES = [1, 3, 5, 7, 11, 15, 21, 31, 45, 65, 101, 151, 251, 501, 1001];
const all = (selector) => [...document.querySelectorAll(selector)];

const resize = (place) => changed({ size: SIZES[clamp(place, 0, SIZES.length - 1)] });

// It goes to the change, so that none is unseen.
async function step(direction) {
  if (app.draft) return dropCorner();
  if (direction === "undo" && withdrawStroke()) return;
  const place = await act({ do: direction });
  const isListed = app.listing.images.some(({ id }) => id === place?.image);
  if (isListed) openImage(place.image, { t: place.t, z: place.z });
}

// Sparse overlays need more strength to be read.
const opacities = { labels: 0.4, suggestions: 0.4, probability: 0.8, uncertainty: 0.8, unknown: 0.55, none: 0 };
let lastOverlay = "labels";

function showOverlay(overlay) {
  if (app.overlay !== "none") lastOverlay = app.overlay;
  changed({ overlay: overlay === "none" && app.overlay === "none" ? lastOverlay : overlay });
}

for (const button of all("button[data-tool]")) {
  button.onclick = () => {
    leaveDraft();
    changed({ tool: button.dataset.tool });
  };
}
for (const button of all("[data-overlay]")) button.onclick = () => showOverlay(button.dataset.overlay);
for (const button of all("[data-opens]")) button.onclick = () => $(button.dataset.opens).showModal();
for (const button of all("dialog .close")) button.onclick = () => button.closest("dialog").close();
// Focus would go back to the button that opened it, which would then take the Space key.
for (const dialog of all("dialog")) dialog.onclose = () => document.activeElement?.blur();
$("undo").onclick = () => step("undo");
$("redo").onclick = () => step("redo");
$("zoom-in").onclick = () => app.image && zoom(1.5);
$("zoom-out").onclick = () => app.image && zoom(1 / 1.5);
$("fit").onclick = () => app.image && fit();
$("shows-paint").onclick = () => changed({ showsPaint: !app.showsPaint });
$("size").max = SIZES.length - 1;
$("size").oninput = () => resize(Number($("size").value));
$("opacity").oninput = () => {
  opacities[app.overlay] = $("opacity").value;
  changed();
};

const KEYS = {
  "[": () => resize(SIZES.indexOf(app.size) - 1),
  "]": () => resize(SIZES.indexOf(app.size) + 1),
  "=": () => $("zoom-in").click(),
  ",": () => turnPlane("t", -1),
  ".": () => turnPlane("t", 1),
  " ": () => holdSpace(true),
  arrowleft: () => turnPlane(app.image?.grid.z > 1 ? "z" : "t", -1),
  arrowright: () => turnPlane(app.image?.grid.z > 1 ? "z" : "t", 1),
  arrowup: () => turnImage(-1),
  arrowdown: () => turnImage(1),
  enter: finishDraft,
  backspace: dropCorner,
  escape: () => changed({ draft: null, why: null }),
  "ctrl z": () => step("undo"),
  "ctrl shift z": () => step("redo"),
  "ctrl y": () => step("redo"),
};
for (let place = 0; place < 9; place++) KEYS[place + 1] = () => takeUpNumber(place);
for (const button of all("[data-key]")) {
  const key = button.dataset.key;
  KEYS[key] = () => button.click();
  button.ariaLabel = button.title;
  $("keys").append(element("dt", {}, element("kbd", {}, key.toUpperCase())), element("dd", {}, button.title));
  button.title += ` (${key.toUpperCase()})`;
  if (button.closest("#tools, #overlays")) button.append(element("kbd", {}, key.toUpperCase()));
}

// A control that was reached by keyboard keeps the keys that work it.
function belongsToControl({ target, key }) {
  if (target.matches("input:read-write, select") || target.closest("dialog")) return true;
  return target.matches(":is(button, input, a):focus-visible") && /^(Arrow|Enter| $)/.test(key);
}

addEventListener("keydown", (event) => {
  if (!app.state || belongsToControl(event) || document.querySelector("dialog[open]")) return;
  const isCommand = (event.ctrlKey && !event.altKey) || event.metaKey; // with Alt it types a sign
  const press = KEYS[(isCommand ? "ctrl " + (event.shiftKey ? "shift " : "") : "") + event.key.toLowerCase()];
  if (!press || (event.altKey && event.key.startsWith("Arrow"))) return;
  event.preventDefault();
  press();
});
addEventListener("keyup", ({ key }) => key === " " && holdSpace(false));
addEventListener("blur", () => holdSpace(false));
// After a click the keys are for painting again.
addEventListener("click", ({ detail }) => detail && document.activeElement?.matches("button, input:not(:read-write, [type=color])") && document.activeElement.blur());
addEventListener("change", ({ target }) => target.matches("aside select") && target.blur());

watch(() => {
  for (const button of all("button[data-tool]")) button.ariaPressed = String(button.dataset.tool === app.tool);
  for (const button of all("[data-overlay]")) button.ariaPressed = String(button.dataset.overlay === app.overlay);
  $("shows-paint").ariaPressed = String(app.showsPaint);
  $("undo").disabled = !(app.state.can_undo || app.unsaved.length);
  $("redo").disabled = !app.state.can_redo;
  $("size").value = SIZES.indexOf(app.size);
  $("size-text").textContent = `${app.size} px`;
  $("opacity").value = $("overlay").style.opacity = opacities[app.overlay];
  $("opacity").disabled = app.overlay === "none";
  $("zoom").textContent = `${Number((100 * camera.scale).toPrecision(camera.scale < 1 ? 2 : 3))}%`;
  const isSaved = !app.unsaved.some((action) => action.points);
  Object.assign($("saved"), {
    textContent: isSaved ? "Saved" : app.trouble ? "Not saved yet" : "Saving…",
    title: `In ${app.listing.folder}`,
  });
});
