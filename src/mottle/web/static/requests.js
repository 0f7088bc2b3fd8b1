// Asking the server. Addresses are relative, so each carries the page's secret.

// The server understood, and says why not. With `retry` the same request may work soon, and with
// `keep` on another day.
export class Refusal extends Error {
  constructor({ error, retry, keep }) {
    super(error);
    Object.assign(this, { retry, keep });
  }
}

// Another run of the server now has this port.
export class Stranger extends Error {}

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `${path}?${new URLSearchParams(given)}`;
}

async function answer(response) {
  if (response.status === 403) throw new Stranger();
  const kind = response.headers.get("content-type");
  if (kind === "image/png") {
    const bitmap = await createImageBitmap(await response.blob());
    return { bitmap, ...JSON.parse(response.headers.get("facts")) };
  }
  if (kind !== "application/json") {
    throw new Refusal({ error: "Mottle failed at that; its terminal shows why.", keep: true });
  }
  const body = await response.json();
  if (body.error) throw new Refusal(body);
  return body;
}

export async function get(path, query, signal) {
  return answer(await fetch(address(path, query), { signal }));
}

export async function post(path, query, body) {
  return answer(await fetch(address(path, query), { method: "POST", body }));
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
