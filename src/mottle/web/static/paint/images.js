// The list of images, and opening one.

import { $, counted, element, fill, iconButton, styled, toast } from "../dom.js";
import { Refusal, get } from "../requests.js";
import { app, changed, classOf, isDemo, watch } from "./app.js";
import { camera, firstLook } from "./camera.js";
import { act } from "./project.js";

const PAGE = 200; // rows around the open image

const remembered = new Map();
let wanted = null;

export async function openImage(id, plane) {
  if (app.image?.id === id && !app.imageProblem) return plane && changed({ plane });
  if (app.image) remembered.set(app.image.id, { plane: app.plane, display: app.display, camera: { ...camera } });
  wanted = id;
  changed();
  try {
    const facts = await get("facts", { image: id });
    if (wanted !== id) return;
    const earlier = remembered.get(id);
    const colors = facts.channels === 1 ? { red: 0 } : { red: 0, green: 1, blue: facts.channels > 2 ? 2 : -1 };
    const [, t = 0, z = Math.floor((facts.grid.z ?? 1) / 2)] = app.state.planes.find(([image]) => image === id) ?? [];
    changed({
      image: { id, ...facts },
      imageProblem: "",
      plane: plane ?? earlier?.plane ?? { t, z },
      display: earlier?.display ?? { ...(app.image?.channels === facts.channels ? app.display : colors), black: 0, white: 1 },
    });
    if (earlier && !earlier.camera.isFitted) Object.assign(camera, earlier.camera);
    else firstLook();
    if (facts.has_changed) toast("This file has changed since it was painted; check that the paint still fits it.");
  } catch (error) {
    if (wanted === id && error instanceof Refusal) changed({ image: null, imageProblem: error.message });
  }
}

export function turnImage(step) {
  const { images } = app.listing;
  const next = images[images.findIndex(({ id }) => id === wanted) + step];
  if (next) openImage(next.id);
}

function imageRow({ id, name, is_missing }, colors) {
  const dots = colors.slice(0, 8).map((color) => styled(element("i"), { "--color": color }));
  const label = element("span", { className: is_missing ? "missing" : "" }, name);
  return element("li", { ariaCurrent: String(id === wanted) },
    element("button", { className: "image", title: name, onclick: () => openImage(id) }, label, ...dots),
    iconButton("cross", "Take it off the list; its paint is kept", () => act({ do: "listimages", images: [id], listed: false })),
  );
}

function showList() {
  const { images, removed } = app.listing;
  const first = Math.max(Math.floor((images.findIndex(({ id }) => id === wanted) - 10) / PAGE) * PAGE, 0);
  const rows = images.slice(first, first + PAGE + 20).map((image) => [
    image,
    Object.keys(app.state.painted[image.id] ?? {}).map((value) => classOf(Number(value))?.color),
  ]);
  const more = (text, image) => image ? [element("li", {}, element("button", { className: "link", onclick: () => openImage(image.id) }, text))] : [];
  fill($("images"), [rows, wanted], () => {
    queueMicrotask(() => $("images").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }));
    return [...more("Earlier images", images[first - 1]), ...rows.map((row) => imageRow(...row)), ...more("Later images", images[first + PAGE + 20])];
  });
  for (const button of document.querySelectorAll(".restore")) {
    Object.assign(button, { hidden: !removed.length, textContent: `Bring back ${counted(removed.length, "removed image")}` });
    button.onclick = () => act({ do: "listimages", images: removed, listed: true });
  }
}

watch(() => {
  const { images } = app.listing;
  const memory = `open ${app.state.identity}`;
  document.body.dataset.view = images.length ? "work" : "welcome";
  if (!images.some(({ id }) => id === wanted)) {
    const [id, plane] = JSON.parse(sessionStorage[memory] ?? "[]");
    const last = images.find((image) => image.id === id);
    const first = last ?? images.find((image) => image.id in app.state.painted) ?? images[0];
    if (first) openImage(first.id, last && plane);
    else if (wanted !== null) changed({ image: (wanted = null), imageProblem: "" });
  }
  if (app.image) sessionStorage[memory] = JSON.stringify([app.image.id, app.plane]);
  const name = images.find(({ id }) => id === wanted)?.name;
  document.title = name ? `${name} – Mottle` : "Mottle";
  fill($("image-count"), images.length, () => [counted(images.length, "image")]);
  $("leave-demo").hidden = !isDemo;
  $("add-images").hidden = isDemo;
  showList();
});
