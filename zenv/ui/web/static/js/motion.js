// A table is redrawn for every step, and this module animates the change:
// an element glides from where its `data-key` was, and a new one flies in from its `data-from`.
// Where there is too little room, the `data-subject` is scrolled into sight within `data-scrolls`.

const calm = matchMedia("(prefers-reduced-motion: reduce)");

function places(root) {
  const keyed = [...root.querySelectorAll("[data-key]")];
  return new Map(keyed.map((element) => [element.dataset.key, element.getBoundingClientRect()]));
}

function glide(element, from, duration, isNew) {
  const to = element.getBoundingClientRect();
  const x = from.x + from.width / 2 - to.x - to.width / 2;
  const y = from.y + from.height / 2 - to.y - to.height / 2;
  if (!to.width || !from.width || Math.hypot(x, y) < 2) return;
  const scale = Math.min(from.width / to.width, isNew ? 1 : 3);
  element.animate(
    [
      { translate: `${x}px ${y}px`, scale, zIndex: 5 },
      { translate: "0 0", scale: 1, zIndex: 5 },
    ],
    { duration, easing: "cubic-bezier(.2, .7, .3, 1)" },
  );
}

/** Scroll the `data-subject` into view. Unlike `scrollIntoView`, this never scrolls the page. */
export function revealSubject(root) {
  const subject = root.querySelector("[data-subject]");
  const scroller = subject?.closest("[data-scrolls]");
  if (!scroller) return;
  scroller.scrollTop += subject.getBoundingClientRect().bottom - scroller.getBoundingClientRect().bottom;
}

/** Replace what `root` holds. `pace` scales every duration, in the style sheets too. */
export function redraw(root, table, pace) {
  const moving = pace > 0 && !calm.matches;
  const before = moving && places(root);
  root.style.setProperty("--pace", moving ? pace : 0);
  root.replaceChildren(table);
  revealSubject(root);
  if (!moving) return;
  for (const element of root.querySelectorAll("[data-key], [data-from]")) {
    const own = before.get(element.dataset.key);
    const from = own ?? before.get(element.dataset.from);
    if (from) glide(element, from, 420 * pace, !own);
  }
}
