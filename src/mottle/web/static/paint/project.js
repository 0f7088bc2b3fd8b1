// Following the project on the server, and sending it actions in order.
// A stroke stays in the browser's storage until the server has saved it.

import { toast } from "../dom.js";
import { Refusal, Stranger, get, pause, post } from "../requests.js";
import { app, changed } from "./app.js";

export const author = (sessionStorage.author ??= crypto.randomUUID());

const KEPT = "Your strokes are kept in this browser";
const storagePrefix = () => `stroke ${app.state.identity} `;
const troubles = { following: "", sending: "" };
let listed = -1;

function report(source, error) {
  troubles[source] = !error ? ""
    : error instanceof Refusal ? `${error.message} ${KEPT} until then.`
    : error instanceof Stranger ? `Mottle was started again; open the address that it printed. ${KEPT}, and will be there.`
    : `Mottle is not running; start it again with “mottle paint”. ${KEPT} until then.`;
  changed({ trouble: troubles.sending || troubles.following });
}

export async function accept(state) {
  const listing = state.image_revision > listed ? await get("listing") : app.listing;
  if (app.state && state.version < app.state.version) return;
  listed = state.image_revision;
  changed({ state, listing });
}

// A hidden tab does not wait for news, since a browser opens only six connections.
async function visible() {
  while (document.hidden) {
    await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
  }
}

export async function follow() {
  for (let isFirst = true; ; await visible()) {
    try {
      const version = troubles.following ? null : app.state?.version;
      await accept(await get("state", { author, version }));
      report("following");
      if (isFirst) sendLeftovers();
      isFirst = false;
    } catch (error) {
      report("following", error);
      if (error instanceof Stranger) return;
      await pause(1000);
    }
  }
}

function sendLeftovers() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(storagePrefix()));
  for (const key of keys.sort()) act(JSON.parse(localStorage[key]));
}

let strokes = 0;

// They sort in the order in which the strokes were begun.
export const newKey = () => `${Date.now()} ${String(strokes++).padStart(6, "0")} ${author}`;

export function sendStroke(stroke) {
  act(stroke);
  localStorage[storagePrefix() + stroke.key] = JSON.stringify(stroke);
}

let queue = Promise.resolve();

// Gives the action's result, or undefined if it was refused, which the user is told.
export function act(action) {
  changed({ unsaved: [...app.unsaved, action] });
  return (queue = queue.then(() => deliver(action)));
}

async function deliver(action) {
  let result;
  for (;;) {
    try {
      const reply = await post("act", {}, JSON.stringify({ ...action, author }));
      result = reply.result;
      await accept(reply.state).catch(() => {}); // `follow` reports it; this action is done
      if (action.points) app.landed.push({ ...action, revision: reply.state.revision });
      break;
    } catch (error) {
      if (error instanceof Refusal && !error.retry) {
        toast(error.message);
        break;
      }
      report("sending", error);
      await (error instanceof Stranger ? new Promise(() => {}) : pause(1000));
    }
  }
  localStorage.removeItem(storagePrefix() + action.key);
  report("sending");
  changed({ unsaved: app.unsaved.filter((other) => other !== action) });
  return result;
}
