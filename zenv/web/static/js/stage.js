// The screen around a table: the bar, the table, the dock beneath it, and the log.
// It shows what it is given. Live games and replays decide what that is.

import { h, put, select } from "./dom.js";
import { redraw } from "./motion.js";
import { logo, rulesButton } from "./parts.js";
import { recall, remember } from "./settings.js";

const PACES = { Slow: 1.7, Normal: 1, Fast: 0.4, Instant: 0 };
const BEAT = 850;
const LOG_LENGTH = 200;

export class Stage {
  #scene = null;
  #hurried = false;
  #wake = () => {};

  /** `signal` is aborted when the visitor leaves the screen. */
  constructor(game, subtitle, signal) {
    this.game = game;
    this.signal = signal;
    this.speed = recall("speed") in PACES ? recall("speed") : "Normal";
    this.felt = h(".felt");
    this.caption = h("p.caption", { "aria-live": "polite" });
    this.controls = h(".controls");
    this.dock = h(".dock", { tabindex: -1 }, this.caption, this.controls);
    this.log = h("ol.log", { tabindex: 0, "aria-label": "What has happened, latest first" });
    this.tools = h(".tools", this.#speedMenu(), rulesButton(game));
    this.side = h("aside", h("section.panel.story", h("h2", "Log"), this.log));
    this.element = h(
      ".room",
      h("header.bar", logo(), h("h1", game.title, subtitle && h("small", subtitle)), this.tools),
      h("main", this.felt, this.dock),
      this.side,
    );
    document.title = `${game.title} · zenv`;
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    signal.addEventListener("abort", () => this.hurry());
  }

  get pace() {
    return this.#hurried ? 0 : PACES[this.speed];
  }

  /** Show a position's steps one by one, and then the position. */
  async perform(position) {
    if (position.log) put(this.log, position.log.map(logLine).reverse());
    this.#hurried = this.signal.aborted;
    for (const step of position.steps) {
      this.log.prepend(logLine(step));
      this.log.children[LOG_LENGTH]?.remove();
      if (!this.pace) continue;
      this.caption.textContent = step.text;
      this.#draw(step.table ?? position.table, { ...position, moves: [], step });
      await this.wait(BEAT * (this.game.table.beats[step.kind] ?? 1));
    }
    this.#hurried = false;
    return this.#draw(position.table, position);
  }

  /** Wait for so many milliseconds at the normal speed, or until somebody is in a hurry. */
  wait(milliseconds) {
    return new Promise((resolve) => {
      this.#wake = resolve;
      setTimeout(resolve, milliseconds * this.pace);
    });
  }

  hurry() {
    this.#hurried = true;
    this.#wake();
  }

  /** Fill the dock. The keyboard's focus stays there if its button goes away. */
  offer(caption, ...controls) {
    if (caption !== null) put(this.caption, caption);
    put(this.controls, controls);
    if (document.activeElement === document.body) this.dock.focus({ preventScroll: true });
  }

  #draw(scene, { names, agents, moves, step = null }) {
    const view = { names, agents, moves, step, before: this.#scene };
    redraw(this.felt, this.game.table.draw(scene, view), this.pace);
    this.#scene = scene;
    return view;
  }

  #speedMenu() {
    const onchange = ({ target }) => remember("speed", (this.speed = target.value));
    const choices = Object.keys(PACES).map((name) => [name, name]);
    return h("label.inline", h("span", "Speed"), select({ onchange }, choices, this.speed));
  }

  #onKey(event) {
    const busy = event.target.closest("input[type=text], input[type=range], select, dialog");
    if (busy || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    const shortcuts = [...this.element.querySelectorAll("[aria-keyshortcuts]")];
    const pressed = (button) => button.ariaKeyShortcuts.toLowerCase() === event.key.toLowerCase();
    shortcuts.find(pressed)?.click();
  }
}

const logLine = (step) => h("li", { "data-kind": step.kind }, step.text);
