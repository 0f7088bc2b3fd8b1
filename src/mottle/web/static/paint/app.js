// What the page knows. Whoever changes it calls `changed`, and every part redraws from it.

export const app = {
  state: null, // the project, as the server last told it
  listing: null,
  image: null, // the open one's number, name and facts
  imageProblem: "",
  unreadable: null, // a plane whose tiles were refused, and why
  isStale: false, // whether the stage still shows another plane
  plane: { t: 0, z: 0 },
  display: null,
  tool: "brush",
  size: 7,
  value: 0, // the class in hand
  overlay: "labels",
  showsPaint: true,
  draft: null, // the stroke or polygon under the pen
  unsaved: [], // actions on their way
  landed: [], // strokes that are saved, but not yet in the picture of the paint
  why: null,
  trouble: "",
};

export const isDemo = location.pathname.endsWith("/demo/");

const watchers = [];
let isDue = false;

export const watch = (watcher) => watchers.push(watcher);

export function changed(changes = {}) {
  Object.assign(app, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    if (app.state && app.listing) for (const watcher of watchers) watcher();
  });
}

export const hasModel = () => ["preview", "full"].includes(app.state.model.stage);

export const classOf = (value) => app.state.classes.find((entry) => entry.value === value);

// Tells apart the planes of all images.
export const placeKey = (image = app.image?.id, plane = app.plane) => `${image} ${plane.t} ${plane.z}`;
