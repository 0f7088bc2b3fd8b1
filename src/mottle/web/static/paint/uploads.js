// Sending images and labels, chosen or dropped.

import { $, toast } from "../dom.js";
import { Refusal, post } from "../requests.js";
import { app, isDemo } from "./app.js";
import { openImage } from "./images.js";
import { accept, author } from "./project.js";

// Gives the number of the image that the first good file became, or went onto.
async function upload(path, files, query = {}) {
  let first;
  for (const file of files) {
    $("uploading").textContent = `Reading ${file.name}…`;
    try {
      if (file.size > app.listing.largest_upload) {
        const limit = `${app.listing.largest_upload / 2 ** 30} GiB`;
        throw new Refusal({ error: `${file.name} is over the ${limit} that the page takes; give it to “mottle paint” on the command line.` });
      }
      const reply = await post(path, { ...query, author, name: file.name }, file);
      if (!path.startsWith("..")) await accept(reply.state);
      first ??= reply.result;
    } catch (error) {
      toast(error instanceof Refusal ? error.message : `${file.name} could not be sent; if it is a folder, drop the files in it.`);
    }
  }
  $("uploading").textContent = "";
  return first;
}

// The user's own images never join the demo.
async function addImages(files) {
  const first = await upload(isDemo ? "../image" : "image", files);
  if (first && isDemo) location.assign("../");
  else if (first) openImage(first);
}

async function importLabels(files) {
  $("import").close();
  const image = files.length === 1 ? app.image?.id : null;
  const first = await upload("labels", files, { image, masks: $("masks").checked });
  if (first) openImage(first);
}

for (const [id, take] of [["image-files", addImages], ["label-files", importLabels]]) {
  $(id).onchange = () => {
    const files = [...$(id).files];
    $(id).value = "";
    take(files);
  };
}
$("add-images").onclick = $("choose-images").onclick = () => $("image-files").click();
$("choose-labels").onclick = () => $("label-files").click();

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files") && !$("import").open);
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  ($("import").open ? importLabels : addImages)([...event.dataTransfer.files]);
});
