// The pictures that lie over the image: the paint, and the model's result.

import { Refusal, get } from "../requests.js";
import { app, changed, hasModel, placeKey } from "./app.js";
import { camera, levelFor, visibleBox } from "./camera.js";

const MOST_PIXELS_FOR_ALL = 1.5e6;
const SETTLING = 80; // milliseconds that a moving view must rest

// With room to move in, unless it must be `exact`ly what is seen.
function wantedView(exact) {
  const { id, grid } = app.image;
  const step = 2 ** levelFor(camera.scale);
  const isSmall = (grid.x * grid.y) / step ** 2 <= MOST_PIXELS_FOR_ALL;
  const [left, top, right, bottom] = exact ? visibleBox() : isSmall ? [0, 0, grid.x, grid.y] : visibleBox(64 * step, 64 * step);
  return { image: id, ...app.plane, left, top, right, bottom, step };
}

function covers(view, exact) {
  if (exact) return JSON.stringify(view) === JSON.stringify(wantedView(exact));
  const { left, top, right, bottom, step } = view;
  const box = visibleBox();
  const isInside = left <= box[0] && top <= box[1] && right >= box[2] && bottom >= box[3];
  return isInside && step === 2 ** levelFor(camera.scale);
}

// One picture of the view. The last one stays until the next has come.
class Layer {
  #asked = null;
  #arrived = null;
  #timer = 0;
  isLoading = false;

  constructor(path) {
    this.path = path;
  }

  // What has come for the open plane: a picture with its facts, or a `problem`.
  get shown() {
    return this.#arrived?.place === placeKey() ? this.#arrived : null;
  }

  // `version` changes whenever the same query would give another picture.
  want(query, version, exact = false) {
    const key = JSON.stringify([placeKey(), query, version]);
    clearTimeout(this.#timer);
    if (this.#asked?.key !== key) this.#load(key, query, exact);
    else if (!covers(this.#asked.view, exact)) this.#timer = setTimeout(() => this.#load(key, query, exact), SETTLING);
  }

  pause() {
    clearTimeout(this.#timer);
    if (this.isLoading) this.#asked.request.abort();
    if (this.isLoading) this.#asked = null;
    this.isLoading = false;
  }

  clear() {
    this.pause();
    this.#asked = this.#arrived = null;
  }

  async #load(key, query, exact) {
    this.pause();
    const [view, request, place] = [wantedView(exact), new AbortController(), placeKey()];
    this.#asked = { key, view, request };
    this.isLoading = true;
    const found = await get(this.path, { ...view, ...query }, request.signal).catch((error) =>
      error instanceof Refusal ? { problem: error.message } : null,
    );
    if (request.signal.aborted) return;
    this.isLoading = false;
    if (!found) {
      this.#asked = null; // the server is gone, and the page will hear when it is back
      return;
    }
    this.#arrived?.bitmap?.close();
    this.#arrived = { ...found, ...query, view, place };
    changed();
  }
}

export const paintLayer = new Layer("paint");
export const overlayLayer = new Layer("overlay");

export function requestLayers() {
  const { model, classes, unknown, revision } = app.state;
  if (!app.image || app.imageProblem) return [paintLayer, overlayLayer].forEach((layer) => layer.clear());
  if (app.trouble) return [paintLayer, overlayLayer].forEach((layer) => layer.pause());

  const kind = app.overlay === "none" ? "labels" : app.overlay;
  const query = { kind, value: kind === "probability" ? app.value : null };
  if (!hasModel()) overlayLayer.clear();
  // The cores are better spent on the newer paint, unless this is the quick result for the last.
  else if (model.stage === "full" && !model.is_current) overlayLayer.pause();
  else overlayLayer.want(query, [model.serial, unknown, classes.map((entry) => entry.color)], app.image.is_large);

  // The page has drawn its newest stroke itself, so the overlay can have the cores first.
  const newest = app.unsaved.at(-1) ?? app.landed.find((stroke) => stroke.revision === revision);
  const canWait = paintLayer.shown && ["brush", "polygon"].includes(newest?.do) && hasModel();
  if (!(canWait && (!model.is_current || overlayLayer.isLoading))) paintLayer.want({}, revision);
  app.landed = app.landed.filter((stroke) => stroke.revision > (paintLayer.shown?.revision ?? -1));
}
