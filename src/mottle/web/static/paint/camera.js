// Which part of the image the stage shows. A pixel (x, y) covers x to x + 1 and y to y + 1.

import { $, clamp } from "../dom.js";
import { app, changed } from "./app.js";

const MOST_SCALE = 48;
const MOST_PIXELS_FOR_AN_OVERVIEW = 2 ** 27;

// The image's point at the middle of the stage, and screen pixels for one of the image's.
export const camera = { x: 0, y: 0, scale: 1, isFitted: true };
export const stageSize = { width: 1, height: 1 };

new ResizeObserver(() => {
  Object.assign(stageSize, { width: $("canvases").clientWidth, height: $("canvases").clientHeight });
  if (app.image && camera.isFitted) fit();
  changed();
}).observe($("canvases"));

export const toImage = (x, y) => [
  camera.x + (x - stageSize.width / 2) / camera.scale,
  camera.y + (y - stageSize.height / 2) / camera.scale,
];

export const toStage = (x, y) => [
  (x - camera.x) * camera.scale + stageSize.width / 2,
  (y - camera.y) * camera.scale + stageSize.height / 2,
];

function fittingScale() {
  const { grid } = app.image;
  return Math.min(Math.max(stageSize.width - 32, 1) / grid.x, Math.max(stageSize.height - 32, 1) / grid.y, MOST_SCALE);
}

function look(x, y, scale, isFitted = false) {
  const { grid } = app.image;
  Object.assign(camera, { x: clamp(x, 0, grid.x), y: clamp(y, 0, grid.y), scale, isFitted });
  changed();
}

export function fit() {
  look(app.image.grid.x / 2, app.image.grid.y / 2, fittingScale(), true);
}

// An overview of a huge file without a pyramid would have to read all of it.
export function firstLook() {
  const { grid, has_overview } = app.image;
  if (has_overview || grid.x * grid.y <= MOST_PIXELS_FOR_AN_OVERVIEW) fit();
  else look(grid.x / 2, grid.y / 2, 1);
}

export function pan(right, down) {
  look(camera.x - right / camera.scale, camera.y - down / camera.scale, camera.scale);
}

export function zoom(factor, x = stageSize.width / 2, y = stageSize.height / 2) {
  const scale = clamp(camera.scale * factor, Math.min(fittingScale() / 2, 1), MOST_SCALE);
  const [fixedX, fixedY] = toImage(x, y);
  const share = camera.scale / scale;
  look(fixedX + (camera.x - fixedX) * share, fixedY + (camera.y - fixedY) * share, scale);
}

// As [left, top, right, bottom], grown by a margin and then to whole multiples of a unit.
export function visibleBox(margin = 0, unit = 1) {
  const { grid } = app.image;
  const [left, top] = toImage(0, 0).map((at) => Math.max(Math.floor((at - margin) / unit) * unit, 0));
  const [right, bottom] = toImage(stageSize.width, stageSize.height).map((at) => Math.ceil((at + margin) / unit) * unit);
  return [left, top, Math.min(right, grid.x), Math.min(bottom, grid.y)];
}

// The coarsest halving of the image that still has a pixel for each of the screen's.
export const levelFor = (scale) => Math.max(Math.floor(Math.log2(1 / scale) + 0.2), 0);

// Draws a picture whose pixels each stand for `step` of the image's, from a box's corner.
export function drawPicture(context, bitmap, [left, top, right, bottom], step) {
  const [x, y, endX, endY] = [...toStage(left, top), ...toStage(right, bottom)].map((at) => Math.round(at * devicePixelRatio));
  context.imageSmoothingEnabled = camera.scale * step < 4;
  context.drawImage(bitmap, 0, 0, (right - left) / step, (bottom - top) / step, x, y, endX - x, endY - y);
  return [x, y, endX - x, endY - y];
}
