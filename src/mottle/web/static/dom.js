// Building the page. Strings only ever become text nodes, so no name can be taken for markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "use")).setAttribute("href", `#${name}-icon`);
  return svg;
}

export function iconButton(name, title, onclick) {
  return element("button", { className: "small", title, ariaLabel: title, onclick }, icon(name));
}

export function styled(node, styles) {
  for (const [name, value] of Object.entries(styles)) node.style.setProperty(name, value);
  return node;
}

const built = new WeakMap();

// Rebuilds only when the facts differ, so that a click or a scroll in progress is not lost.
export function fill(parent, facts, build) {
  const key = JSON.stringify(facts);
  if (built.get(parent) === key) return;
  built.set(parent, key);
  parent.replaceChildren(...build());
}

export function toast(message) {
  const note = element("p", { className: "toast", role: "alert", onclick: () => note.remove() }, message);
  for (const shown of $("toasts").children) if (shown.textContent === message) shown.remove();
  $("toasts").append(note);
  if ($("toasts").children.length > 4) $("toasts").firstChild.remove();
  setTimeout(() => note.remove(), 4000 + 60 * message.length);
}

export function percent(share, digits = 1) {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(digits)}%`;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
