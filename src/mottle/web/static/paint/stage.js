// Drawing the image, the overlay and the paint, each on its own canvas.

import { $, element } from "../dom.js";
import { app, classOf, placeKey, watch } from "./app.js";
import { camera, drawPicture, stageSize, toStage } from "./camera.js";
import { overlayLayer, paintLayer, requestLayers } from "./layers.js";
import { drawTiles, requestTiles } from "./tiles.js";

const stripes = makeStripes();
const due = new Set();

function makeStripes() {
  const side = Math.round(16 * devicePixelRatio);
  const context = element("canvas", { width: side, height: side }).getContext("2d");
  for (const [strokeStyle, share] of [["#000", 0.28], ["#fff", 0.13]]) {
    Object.assign(context, { strokeStyle, lineWidth: side * share });
    for (const shift of [-side, 0, side]) context.stroke(new Path2D(`M${shift - side} ${2 * side}l${3 * side} ${-3 * side}`));
  }
  return context.createPattern(context.canvas, "repeat");
}

function drawOverlay(context) {
  const shown = overlayLayer.shown;
  const { paint_revision = "", stage = "", kind = "" } = shown ?? {};
  Object.assign(context.canvas.dataset, { revision: paint_revision, stage, kind });
  if (!shown?.bitmap || app.overlay === "none") return;
  const area = drawPicture(context, shown.bitmap, shown.box, shown.step);
  if (!shown.pixels[0]) return;
  // Unknown pixels are the clear ones.
  Object.assign(context, { globalCompositeOperation: "destination-over", fillStyle: stripes });
  context.fillRect(...area);
}

function drawPaint(context) {
  const shown = paintLayer.shown;
  if (shown?.bitmap && app.showsPaint) {
    // A hard shadow sets strokes off from their own class's tint, at far less cost than a blur.
    Object.assign(context, { shadowColor: "#000", shadowOffsetX: devicePixelRatio, shadowOffsetY: devicePixelRatio });
    drawPicture(context, shown.bitmap, shown.box, shown.step);
    context.shadowColor = "transparent";
  }
  context.scale(devicePixelRatio, devicePixelRatio);
  const [left, top, right, bottom] = [...toStage(0, 0), ...toStage(app.image.grid.x, app.image.grid.y)];
  if (app.draft?.do !== "polygon") context.clip(new Path2D(`M${left} ${top}H${right}V${bottom}H${left}z`));
  for (const stroke of [...app.landed, ...app.unsaved]) drawStroke(context, stroke);
  if (app.draft) (app.draft.do === "brush" ? drawStroke : drawOutline)(context, app.draft);
}

// A brush only adds to what is drawn, so following it takes no more than its newest points.
export function drawDraftFrom(first) {
  if (app.draft.do !== "brush") return redraw("paint");
  drawStroke($("paint").getContext("2d"), { ...app.draft, points: app.draft.points.slice(first) });
}

function pathOf(points) {
  const path = new Path2D();
  for (const [x, y] of [points[0], ...points]) path.lineTo(...toStage(x + 0.5, y + 0.5));
  path.lineTo(...toStage(points.at(-1)[0] + 0.501, points.at(-1)[1] + 0.5)); // a dab needs a length
  return path;
}

function drawStroke(context, stroke) {
  if (!["brush", "polygon"].includes(stroke.do) || placeKey(stroke.image, stroke.plane) !== placeKey()) return;
  const color = classOf(stroke.value)?.color ?? "#fff";
  Object.assign(context, {
    globalCompositeOperation: stroke.value ? "source-over" : "destination-out",
    strokeStyle: color,
    fillStyle: color,
    lineWidth: Math.max(stroke.size * camera.scale, 1),
    lineCap: "round",
    lineJoin: "round",
  });
  if (stroke.do === "brush") context.stroke(pathOf(stroke.points));
  else context.fill(pathOf(stroke.points), "evenodd");
}

function drawOutline(context, { points, next, value }) {
  const path = pathOf(next ? [...points, next] : points);
  const color = classOf(value)?.color ?? "#ffffff";
  Object.assign(context, { globalCompositeOperation: "source-over", fillStyle: `${color}77`, lineJoin: "round" });
  context.fill(path, "evenodd");
  for (const [strokeStyle, lineWidth] of [["#000", 4], ["#fff", 1.5]]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
  }
  context.beginPath();
  context.arc(...toStage(points[0][0] + 0.5, points[0][1] + 0.5), 6, 0, 2 * Math.PI);
  Object.assign(context, { fillStyle: "#fff", strokeStyle: "#000" }).fill();
  context.stroke();
}

const PAINTERS = { picture: drawTiles, overlay: drawOverlay, paint: drawPaint };

export function redraw(...names) {
  if (!due.size) requestAnimationFrame(drawDue);
  for (const name of names) due.add(name);
}

function drawDue() {
  const [width, height] = [stageSize.width, stageSize.height].map((side) => Math.round(side * devicePixelRatio));
  for (const name of due) {
    const [canvas, context] = [$(name), $(name).getContext("2d")];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.reset();
    if (app.image) PAINTERS[name](context);
  }
  due.clear();
}

const drawnFrom = {};

// Redrawing all three for each piece of news would take a core from the model.
function redrawIfChanged(name, ...facts) {
  const now = [app.image, placeKey(), ...Object.values(camera), ...Object.values(stageSize), ...facts];
  if (now.some((fact, place) => fact !== drawnFrom[name]?.[place])) redraw(name);
  drawnFrom[name] = now;
}

watch(() => {
  const [lacking, arrivals] = requestTiles();
  $("picture").dataset.lacking = app.image ? lacking : "";
  $("reading").hidden = app.image ? !lacking : Boolean(app.imageProblem);
  requestLayers();
  redrawIfChanged("picture", arrivals);
  redrawIfChanged("overlay", overlayLayer.shown, app.overlay);
  const strokes = [...app.landed, ...app.unsaved, app.draft].map((stroke) => stroke?.key).filter(Boolean).join();
  redrawIfChanged("paint", paintLayer.shown, app.showsPaint, app.draft?.do === "polygon" && app.draft, strokes);
});
