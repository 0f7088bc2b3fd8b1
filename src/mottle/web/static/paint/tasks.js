// Exporting, running the model on a folder, and the progress of either.

import { $, counted, element, fill } from "../dom.js";
import { address } from "../requests.js";
import { app, changed, watch } from "./app.js";
import { act } from "./project.js";

let awaited = null; // the export that this tab asked for, until it is downloaded
let dismissed = null;

for (const button of document.querySelectorAll("[data-export]")) {
  button.onclick = async () => {
    $("export").close();
    const image = $("only-this").checked ? app.image?.id ?? null : null;
    awaited = await act({ do: "startexport", kind: button.dataset.export, image });
    changed();
  };
}

$("start-run").onclick = () => {
  $("run").close();
  const extras = Object.fromEntries([...$("extras").querySelectorAll("input")].map((box) => [box.name, box.checked]));
  act({ do: "startrun", folder: $("folder").value || null, extras });
};

$("cancel-task").onclick = () => act({ do: "cancel" });
$("close-task").onclick = () => dismiss(app.state.task.id);

function dismiss(id) {
  if (id === app.state.task.id) dismissed = id;
  changed();
}

function showTask(task) {
  dismissed ??= task && !task.running ? task.id : ""; // not one that ended before this page opened
  $("task").hidden = !task || task.id === dismissed;
  if (!task) return;
  $("task").dataset.running = task.running;
  $("task-text").textContent = task.message ?? `${task.title}…`;
  if (task.done) $("task-progress").value = task.done;
  else $("task-progress").removeAttribute("value");
  fill($("task-errors"), task.errors, () => task.errors.map((error) => element("li", {}, error)));
  if (task.id !== awaited || !task.download) return;
  awaited = null;
  if (!task.errors.length) setTimeout(dismiss, 3000, task.id);
  element("a", { href: address("download", { name: task.id }), download: task.download }).click();
}

watch(() => {
  const { images, folders, folder } = app.listing;
  const hasModel = ["preview", "full"].includes(app.state.model.stage);
  showTask(app.state.task);
  $("scope").hidden = images.length < 2;
  $("all-images").textContent = `All ${counted(images.length, "image")}`;
  for (const button of document.querySelectorAll("[data-export], #start-run")) {
    button.disabled = button.dataset.export === "strokes" ? !app.state.planes.length : !hasModel;
  }
  for (const note of document.querySelectorAll(".needs-model")) note.hidden = hasModel;
  for (const path of document.querySelectorAll(".project-folder")) path.textContent = folder;
  fill($("folder"), [folders, images.length], () => [
    new Option(`The list (${counted(images.length, "image")})`, ""),
    ...folders.map((name) => new Option(name, name)),
  ]);
});
