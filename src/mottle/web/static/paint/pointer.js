// Mouse, pen and touch on the stage: painting, asking why, panning and zooming.

import { $, styled } from "../dom.js";
import { app, changed, placeKey, watch } from "./app.js";
import { camera, pan, toImage, toStage, zoom } from "./camera.js";
import { actNow, newKey, sendStroke } from "./project.js";
import { drawDraftFrom, redraw } from "./stage.js";
import { askWhy } from "./why.js";

const [PRIMARY, RIGHT, PEN_ERASER] = [0, 2, 5];
const TAP = 6; // screen pixels that a tap may slip
const MOST_POINTS = 10_000;

const surface = $("canvases");
const fingers = new Map();
let gesture = null; // what the pointer that is down is doing
let hasSeenPen = false; // from then on a finger or a palm does not paint
let isSpaceDown = false;

function onStage(event) {
  const { left, top } = surface.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

const pixelAt = (event) => toImage(...onStage(event)).map(Math.floor);
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const isInImage = ([x, y]) => x >= 0 && y >= 0 && x < app.image.grid.x && y < app.image.grid.y;

function newStroke(kind, event) {
  const erases = app.tool === "eraser" || event.button === PEN_ERASER || event.shiftKey;
  return { do: kind, key: newKey(), image: app.image.id, plane: app.plane, points: [pixelAt(event)], value: erases ? 0 : app.value };
}

function extend(event) {
  const last = app.draft.points.length - 1;
  for (const moved of event.getCoalescedEvents?.().length ? event.getCoalescedEvents() : [event]) {
    if (apart(pixelAt(moved), app.draft.points.at(-1))) app.draft.points.push(pixelAt(moved));
  }
  drawDraftFrom(last);
}

export function finishDraft() {
  const { next, ...stroke } = app.draft ?? {};
  if (stroke.do === "brush" || stroke.points?.length >= 3) sendStroke(stroke);
  changed({ draft: null, showsPaint: true });
}

// When the user turns to something else, a stroke is kept and an open polygon is not.
export function leaveDraft() {
  if (app.draft?.do === "brush") finishDraft();
  else changed({ draft: null });
}

export function dropCorner() {
  if (app.draft?.do !== "polygon") return;
  const points = app.draft.points.slice(0, -1);
  changed({ draft: points.length ? { ...app.draft, points } : null });
}

const GESTURES = {
  pan(start) {
    let last = onStage(start);
    surface.classList.add("grabbing");
    return {
      move(event) {
        const here = onStage(event);
        pan(here[0] - last[0], here[1] - last[1]);
        last = here;
      },
    };
  },
  brush(start) {
    if (app.state.model.stage === "preview" && !app.trouble) actNow({ do: "pendown" });
    changed({ draft: { ...newStroke("brush", start), size: app.size }, showsPaint: true });
    return {
      move(event) {
        if (!app.draft) return;
        extend(event);
        if (app.draft.points.length < MOST_POINTS) return;
        const rest = { ...app.draft, key: newKey(), points: app.draft.points.slice(-1) };
        finishDraft();
        changed({ draft: rest });
      },
      end: finishDraft,
    };
  },
  // Clicks set corners. A drag from the start is a lasso, which closes when it is let go.
  polygon(start) {
    const isNew = !app.draft;
    let isDragged = false;
    if (isNew) changed({ draft: newStroke("polygon", start) });
    const { points } = app.draft;
    const isOn = ([x, y]) => apart(toStage(x + 0.5, y + 0.5), onStage(start)) < Math.max(1.5 * TAP, camera.scale / 2);
    const closes = points.length >= 3 && (isOn(points[0]) || isOn(points.at(-1)));
    return {
      move(event) {
        isDragged ||= apart(onStage(event), onStage(start)) > 2 * TAP;
        if (isDragged && app.draft) extend(event);
      },
      end(event) {
        if (closes || (isNew && isDragged)) finishDraft();
        else if (app.draft && !isNew) extend(event);
      },
    };
  },
  fill: (start) => ({ end: () => isInImage(pixelAt(start)) && sendStroke(newStroke("fill", start)) }),
  why: (start) => ({ end: () => isInImage(pixelAt(start)) && askWhy(...pixelAt(start)) }),
};

function gestureName(event) {
  if (event.button === RIGHT) return "why";
  if (event.button === PEN_ERASER) return "brush";
  const isOnlyMoving = event.button !== PRIMARY || isSpaceDown || (event.pointerType === "touch" && hasSeenPen);
  // Paint must not go on a plane that is not the one on show.
  return isOnlyMoving || app.isStale || app.unreadable ? "pan" : app.tool === "eraser" ? "brush" : app.tool;
}

function pinch(event) {
  const before = [...fingers.values()];
  fingers.set(event.pointerId, onStage(event));
  const after = [...fingers.values()];
  const [from, to] = [before, after].map(([a, b]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);
  pan(to[0] - from[0], to[1] - from[1]);
  zoom(Math.max(apart(...after), 1) / Math.max(apart(...before), 1), ...to);
}

surface.addEventListener("pointerdown", (event) => {
  if (!app.image) return;
  document.activeElement?.blur();
  hasSeenPen ||= event.pointerType === "pen";
  if (event.pointerType === "touch") {
    if (gesture && gesture.pointerType !== "touch") return;
    fingers.set(event.pointerId, onStage(event));
  }
  if (gesture?.pointerType === "touch") {
    // The first finger was the start of a pinch, or a palm; but a long stroke is meant.
    const isLong = event.timeStamp - gesture.timeStamp > 400;
    if (app.draft?.do === "brush" && isLong) finishDraft();
    else if (app.draft?.do === "brush" || app.draft?.points.length < 2) changed({ draft: null });
    gesture = null;
  }
  if (event.pointerType !== "touch") fingers.clear();
  surface.setPointerCapture(event.pointerId);
  if (gesture || fingers.size > 1) return;
  const { pointerId, pointerType, timeStamp } = event;
  gesture = { pointerId, pointerType, timeStamp, ...GESTURES[gestureName(event)](event) };
});

surface.addEventListener("pointermove", (event) => {
  if (!app.image) return;
  hasSeenPen ||= event.pointerType === "pen";
  if (fingers.has(event.pointerId) && fingers.size === 2) return pinch(event);
  if (fingers.has(event.pointerId)) fingers.set(event.pointerId, onStage(event));
  if (gesture?.pointerId === event.pointerId) gesture.move?.(event);
  if (app.draft?.do === "polygon") {
    app.draft.next = pixelAt(event);
    redraw("paint");
  }
  const [[x, y], pixel] = [onStage(event), pixelAt(event)];
  styled($("ring"), { left: `${x}px`, top: `${y}px` });
  $("position").textContent = isInImage(pixel) ? `x ${pixel[0]}, y ${pixel[1]}` : "";
});

function release(event) {
  fingers.delete(event.pointerId);
  if (gesture?.pointerId !== event.pointerId) return;
  if (event.type === "pointerup" || app.draft?.do === "brush") gesture.end?.(event);
  surface.classList.remove("grabbing");
  gesture = null;
}

surface.addEventListener("pointerup", release);
surface.addEventListener("pointercancel", release);
surface.addEventListener("contextmenu", (event) => event.preventDefault());

surface.addEventListener("wheel", (event) => {
  event.preventDefault();
  // A touchpad's pinch comes as small steps with Ctrl.
  const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey && Math.abs(event.deltaY) < 50 ? 5 : 1);
  if (app.image) zoom(Math.exp(-pixels / 500), ...onStage(event));
}, { passive: false });

export function holdSpace(isDown) {
  isSpaceDown = isDown;
  changed();
}

watch(() => {
  surface.dataset.tool = isSpaceDown ? "pan" : app.tool;
  styled($("ring"), { width: `${Math.max(app.size * camera.scale, 4)}px` });
  if (app.draft && placeKey(app.draft.image, app.draft.plane) !== placeKey()) leaveDraft();
});
