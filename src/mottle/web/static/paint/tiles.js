// The image's tiles: fetching those in view, and showing older ones until they come.

import { Refusal, get } from "../requests.js";
import { app, changed } from "./app.js";
import { camera, drawPicture, levelFor, toStage, visibleBox } from "./camera.js";

const MOST_KEPT = 160;
const AT_ONCE = 3; // the other connections are for strokes and overlays

const kept = new Map(); // by place, the least recently seen first
const coming = new Map();
let arrivals = 0;

const lookNow = () => JSON.stringify([app.plane, app.display]);

function tilesInView() {
  const { id, tile, grid } = app.image;
  const level = levelFor(camera.scale * devicePixelRatio);
  const side = tile * 2 ** level;
  const [left, top, right, bottom] = visibleBox(0, side);
  const tiles = [];
  for (let y = top; y < bottom; y += side) {
    for (let x = left; x < right; x += side) {
      const query = { image: id, level, y: y / side, x: x / side };
      const box = [x, y, Math.min(x + side, grid.x), Math.min(y + side, grid.y)];
      const distance = Math.hypot(x + side / 2 - camera.x, y + side / 2 - camera.y);
      tiles.push({ place: JSON.stringify(query), query, box, distance });
    }
  }
  return tiles.sort((a, b) => a.distance - b.distance);
}

// Gives how many of the tiles in view are still to come, and how many have ever come.
export function requestTiles() {
  const tiles = app.image && !app.trouble && !app.imageProblem ? tilesInView() : [];
  for (const [place, request] of coming) {
    if (!tiles.some((tile) => tile.place === place)) request.abort();
  }
  const lacking = tiles.filter((tile) => kept.get(tile.place)?.look !== lookNow());
  for (const tile of lacking) if (coming.size < AT_ONCE && !coming.has(tile.place)) load(tile);
  return [lacking.length, arrivals];
}

async function load(tile) {
  const request = new AbortController();
  const look = lookNow();
  coming.set(tile.place, request);
  try {
    const { bitmap } = await get("tile", { ...tile.query, ...app.plane, ...app.display }, request.signal);
    forget(tile.place);
    arrivals++;
    kept.set(tile.place, { ...tile, look, bitmap });
    if (kept.size > MOST_KEPT) forget(kept.keys().next().value);
  } catch (error) {
    if (error instanceof Refusal && app.image?.id === tile.query.image) app.imageProblem = error.message;
  }
  coming.delete(tile.place);
  changed();
}

function forget(place) {
  kept.get(place)?.bitmap.close();
  kept.delete(place);
}

export function drawTiles(context) {
  const draw = ({ bitmap, box, query }) => drawPicture(context, bitmap, box, 2 ** query.level);
  const tiles = tilesInView();
  const ready = tiles.map(({ place }) => kept.get(place)).filter(Boolean);
  if (ready.length < tiles.length) {
    const [left, top, right, bottom] = [...toStage(0, 0), ...toStage(app.image.grid.x, app.image.grid.y)].map((at) => at * devicePixelRatio);
    Object.assign(context, { fillStyle: "#1b212b" }).fillRect(left, top, right - left, bottom - top);
    const others = [...kept.values()].filter(({ query, look }) => query.image === app.image.id && look === lookNow());
    others.sort((a, b) => b.query.level - a.query.level).forEach(draw);
  }
  for (const tile of ready) {
    draw(tile);
    kept.delete(tile.place);
    kept.set(tile.place, tile);
  }
}
