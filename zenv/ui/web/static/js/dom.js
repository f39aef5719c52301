// Building elements. Strings always become text, never markup.

const SVG = "http://www.w3.org/2000/svg";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name === "class") element.classList.add(...[value].flat().filter(Boolean));
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

function present(children) {
  return children.flat(Infinity).filter((child) => child !== false && child != null);
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return fill(fill(create(tag || "div"), { class: classes }, []), attributes, rest);
}

/** `h("p.note", {title}, "text", child)`. Attributes and children that are false are left out. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) =>
  build((tag) => document.createElementNS(SVG, tag), selector, rest);

export const put = (parent, ...children) => parent.replaceChildren(...present(children));

/** A picture from art.svg. */
export const art = (name) =>
  svg(`svg.art.art-${name}`, { "aria-hidden": "true" }, svg("use", { href: `#${name}` }));

export const times = (count, make) => Array.from({ length: count }, (_, place) => make(place));

export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** `draw-a` and `zombie_pile` as `Draw a` and `Zombie pile`. */
export const inWords = (name) => name[0].toUpperCase() + name.slice(1).replace(/[-_]/g, " ");

export function select(attributes, choices, chosen) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", attributes, choices.map(option));
}

/** A dialog for `showModal`. A click on the backdrop closes it, and does not reach the page. */
export function dialog(title, ...content) {
  let pressedOnBackdrop = false; // a drag that starts inside must not close it
  const close = h("button.quiet", { "aria-label": "Close", onclick: () => element.close() }, "✕");
  const element = h(
    "dialog",
    {
      "aria-label": title,
      onpointerdown: (event) => (pressedOnBackdrop = event.target === element),
      onclick: (event) => pressedOnBackdrop && event.target === element && element.close(),
    },
    h(".sheet", h("header", h("h2", title), close), content),
  );
  return element;
}

export function openDialog(title, ...content) {
  const element = dialog(title, ...content);
  element.onclose = () => element.remove();
  document.getElementById("screen").append(element);
  element.showModal();
}

export function notify(message) {
  const note = h("p", message);
  put(document.getElementById("notice"), note);
  setTimeout(() => note.remove(), 7000);
}
