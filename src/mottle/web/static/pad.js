// The drawing pad: candidates after each stroke, and a click copies one.

import { $, counted, element, percent, toast } from "./dom.js";
import { Refusal, Stranger, post } from "./requests.js";

let strokes = [];
let cleared = []; // what Undo brings back on an empty pad
let drawing = null; // the pointer that is down, and its stroke
let asked = 0;

function render() {
  const lines = [...strokes, ...(drawing ? [drawing.stroke] : [])].map((stroke) => {
    const line = document.createElementNS($("paper").namespaceURI, "polyline");
    line.setAttribute("points", [stroke[0], ...stroke].join(" ")); // twice, so that a dot shows
    return line;
  });
  $("ink").replaceChildren(...lines);
  $("clear").disabled = $("teach").disabled = !strokes.length;
  $("undo").disabled = !strokes.length && !cleared.length;
  $("count").textContent = strokes.length ? counted(strokes.length, "stroke") : "";
}

function say(words, doubtful = false) {
  $("verdict").textContent = words;
  $("verdict").classList.toggle("doubtful", doubtful);
}

// The answer, or null once the user has been told why there is none.
async function ask(path, more = {}) {
  try {
    const answer = await post(path, {}, JSON.stringify({ strokes, ...more }));
    $("trouble").textContent = "";
    return answer;
  } catch (error) {
    if (error instanceof Refusal) toast(error.message);
    else if (error instanceof Stranger) $("trouble").textContent = "Open the address that Mottle last printed.";
    else $("trouble").textContent = "Mottle is not answering. Start `mottle ink pad` again.";
    return null;
  }
}

function candidate({ label, score }, place, reading) {
  const name = String(label);
  return element(
    "button",
    { className: place === 0 && reading.label !== null ? "best" : "", title: `Copy ${name}`, onclick: () => pick(name) },
    element("kbd", {}, String((place + 1) % 10)),
    element("span", { className: [...name].length > 1 ? "word" : "symbol" }, name),
    element("span", { className: "note" }, reading.probabilities ? chance(score) : score.toFixed(2)),
  );
}

const chance = (score) => (score < 0.005 ? "<1%" : score > 0.995 ? ">99%" : percent(score, 0));

// `note` is said instead of the verdict.
async function change(next, note) {
  strokes = next;
  render();
  const turn = ++asked;
  const reading = strokes.length ? await ask("read") : null;
  if (turn !== asked) return; // a later stroke has overtaken it
  $("candidates").replaceChildren(...(reading?.candidates ?? []).map((one, place) => candidate(one, place, reading)));
  $("candidates").dataset.strokes = strokes.length;
  if (note) say(note);
  else if (!reading) say(strokes.length ? "" : "Candidates appear after each stroke.");
  else if (reading.label === null) say("Nothing fits well yet. Go on drawing, or teach it below.", true);
  else say("Click a candidate to copy it, or press its number.");
}

function clear(note) {
  if (strokes.length) cleared = strokes;
  change([], note);
}

function undo() {
  const next = strokes.length ? strokes.slice(0, -1) : cleared;
  cleared = [];
  change(next);
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    say(`Copied ${text}`);
  } catch {
    $("text").select();
    say("The browser would not copy it; press Ctrl-C or ⌘-C.", true);
  }
}

function pick(name) {
  $("text").value += name;
  clear(" ");
  copy(name);
}

function place({ clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform($("paper").getScreenCTM().inverse());
  return [Math.round(x), Math.round(y)];
}

$("paper").onpointerdown = (event) => {
  // A pen takes over from a palm that touched first.
  if (event.button !== 0 || (drawing && event.pointerType !== "pen")) return;
  document.activeElement.blur();
  $("paper").setPointerCapture(event.pointerId);
  drawing = { pointer: event.pointerId, stroke: [place(event)] };
  render();
};

$("paper").onpointermove = (event) => {
  if (drawing?.pointer !== event.pointerId) return;
  const moves = event.getCoalescedEvents?.() ?? [];
  drawing.stroke.push(...(moves.length ? moves : [event]).map(place));
  render();
};

$("paper").onpointerup = $("paper").onpointercancel = (event) => {
  if (drawing?.pointer !== event.pointerId) return;
  const finished = event.type === "pointerup" ? [drawing.stroke] : [];
  drawing = null;
  change([...strokes, ...finished]);
};

$("undo").onclick = undo;
$("clear").onclick = () => clear();
$("copy").onclick = () => $("text").value && copy($("text").value);

$("teaching").onsubmit = async (event) => {
  event.preventDefault();
  const label = $("label").value.trim();
  $("teach").disabled = true;
  const answer = await ask("teach", { label });
  if (!answer) return render();
  $("label").value = "";
  change(strokes, `Learned ${label}, and saved it in ${answer.file}.`);
};

document.onkeydown = (event) => {
  if (event.target.matches("input") || event.altKey) return;
  const held = event.ctrlKey || event.metaKey;
  if (held ? event.key === "z" : event.key === "Backspace") undo();
  else if (event.key === "Escape") clear();
  else if (!held && /^\d$/.test(event.key)) $("candidates").children[(Number(event.key) + 9) % 10]?.click();
};

change([]);
