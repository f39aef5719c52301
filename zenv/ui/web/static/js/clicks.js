// Ignores the second click of a double click, which would hit whatever the first one brought up.

const DOUBLE_CLICK_MILLISECONDS = 350;
const DOUBLE_CLICK_PIXELS = 30;

let last = { time: -Infinity, x: 0, y: 0, control: null };

function onClick(event) {
  if (event.detail === 0) return; // from the keyboard
  const { timeStamp: time, clientX: x, clientY: y, target } = event;
  const control = target.matches("dialog") ? target : target.closest("button, a");
  // Not every touch screen counts taps in `detail`.
  const isNear = Math.hypot(x - last.x, y - last.y) < DOUBLE_CLICK_PIXELS;
  const isSecond = event.detail > 1 || (isNear && time - last.time < DOUBLE_CLICK_MILLISECONDS);
  const strays = isSecond && control && control !== last.control;
  if (strays) {
    event.preventDefault();
    event.stopPropagation();
  }
  last = { time, x, y, control: strays ? last.control : control };
}

export const ignoreStrayClicks = () => addEventListener("click", onClick, { capture: true });

/** Milliseconds until a new click would no longer count as part of a double click. */
export const untilNextClick = () =>
  Math.max(last.time + DOUBLE_CLICK_MILLISECONDS - performance.now(), 0);
