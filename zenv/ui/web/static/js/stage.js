// The game screen: the top bar, the table, the dock (the row of buttons beneath it), and the log.
// It only displays positions. live.js and replay.js decide which.

import { untilNextClick } from "./clicks.js";
import { h, put, select } from "./dom.js";
import { redraw, revealSubject } from "./motion.js";
import { logo, rulesButton } from "./parts.js";
import * as plainText from "./plain-text.js";
import { recall, remember } from "./settings.js";

const PACES = { Slow: 1.7, Normal: 1, Fast: 0.4, Instant: 0 };
const BEAT = 850;
const LONG_CAPTION = 60;
const LETTERS_PER_BEAT = 32;
const LOG_LENGTH = 200;

export class Stage {
  #scene = null;
  #hurried = false;
  #wake = () => {};

  /** `signal` is aborted when the visitor leaves the screen. A replay's log is whole, and numbered. */
  constructor(game, subtitle, signal, isReplay = false) {
    this.isReplay = isReplay;
    this.game = game;
    this.signal = signal;
    this.speed = Object.hasOwn(PACES, recall("speed")) ? recall("speed") : "Normal";
    this.felt = h(".felt", { "data-scrolls": true });
    this.deadEnd = h(".dead-end", { role: "status", hidden: true });
    this.caption = h("p.caption", { "aria-live": "polite" });
    this.controls = h(".controls");
    this.dock = h(".dock", { tabindex: -1 }, this.caption, this.controls);
    this.log = h("ol.log", { tabindex: 0, "aria-label": "What has happened, latest first" });
    this.cutNote = h("p.dim", { hidden: true }, "Earlier moves are left out. The replay has them all.");
    this.tools = h(".tools", this.#speedMenu(), rulesButton(game));
    this.side = h("aside", h("section.panel.story", h("h2", "Log"), this.log, this.cutNote));
    this.element = h(
      ".game-screen",
      h("header.bar", logo(), h("h1", game.title, subtitle && h("small", subtitle)), this.tools),
      h("main", this.deadEnd, this.felt, this.dock),
      this.side,
    );
    document.title = `${game.title} · zenv`;
    addEventListener("keydown", (event) => this.#onKey(event), { signal });
    const resizes = new ResizeObserver(() => revealSubject(this.felt));
    resizes.observe(this.felt);
    signal.addEventListener("abort", () => {
      resizes.disconnect();
      this.hurry();
    });
  }

  get pace() {
    return this.#hurried ? 0 : PACES[this.speed];
  }

  /** Show a position's steps one by one, or with `hurried` none, and then the position. */
  async perform(position, hurried = false) {
    if (position.log) {
      put(this.log);
      for (const line of position.log) this.#addToLog(line, line.move);
      this.cutNote.hidden = !position.log_cut;
    }
    this.#hurried = hurried || this.signal.aborted;
    for (const step of position.steps) {
      this.#addToLog(step, position.at);
      if (!this.pace || step.kind === "note") continue;
      this.say(step.caption);
      this.#draw(step.table ?? position.table, { ...position, moves: [], step });
      const toRead = step.caption.length > LONG_CAPTION ? step.caption.length / LETTERS_PER_BEAT : 0;
      await this.wait(BEAT * Math.max(this.game.table.beats[step.kind] ?? 1, toRead));
    }
    // New buttons wait until a click on them cannot be the end of a double click.
    if (untilNextClick() && (position.moves.length || position.result)) {
      this.#draw(position.table, { ...position, moves: [] });
      await new Promise((resolve) => setTimeout(resolve, untilNextClick()));
    }
    this.#hurried = false;
    return this.#draw(position.table, position);
  }

  #addToLog({ kind, text }, move) {
    const opensMove = this.isReplay && move > 0 && this.log.firstChild?.dataset.of !== String(move);
    const number = opensMove && h("small", `Move ${move} `);
    this.log.prepend(h("li", { "data-kind": kind, "data-of": move }, number, h("span", text)));
    if (this.isReplay || this.log.children.length <= LOG_LENGTH) return;
    this.log.lastChild.remove();
    this.cutNote.hidden = false;
  }

  /** Say above the table why the game can no longer be won, if that is so. */
  showDeadEnd(deadEnd, button) {
    this.deadEnd.hidden = !deadEnd;
    // Replacing the button at each move could swallow a click.
    const isShown = this.deadEnd.firstChild?.textContent === deadEnd?.text;
    if (deadEnd && !isShown) put(this.deadEnd, h("p", deadEnd.text), button);
  }

  /** Wait for some milliseconds, scaled by the speed setting, or until the visitor skips. */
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

  say(caption) {
    put(this.caption, caption);
  }

  /** Fill the dock. The keyboard's focus stays there if its button goes away. */
  offer(caption, ...controls) {
    this.say(caption);
    put(this.controls, controls);
    if (document.activeElement === document.body) this.dock.focus({ preventScroll: true });
  }

  /** Show only this control in the dock, without replacing it if it is already there. */
  offerOnly(control) {
    if (!control.isConnected) this.offer("", control);
  }

  /** Disable the moves while one is being sent. The buttons remain, so the layout does not jump. */
  withdrawMoves() {
    this.dock.querySelector("dialog[open]")?.close();
    for (const button of this.element.querySelectorAll("[data-move], [aria-haspopup]")) {
      delete button.dataset.move;
      button.inert = true;
    }
  }

  #draw(scene, { names, agents, moves, final_moves, step = null }) {
    const frame = { names, agents, moves, final_moves, step, before: this.#scene };
    const isText = scene === null || typeof scene === "string";
    const table = isText ? plainText.draw(scene ?? "The hands are hidden.") : this.game.table.draw(scene, frame);
    redraw(this.felt, table, this.pace);
    this.#scene = scene;
    return frame;
  }

  #speedMenu() {
    const onchange = ({ target }) => remember("speed", (this.speed = target.value));
    const choices = Object.keys(PACES).map((name) => [name, name]);
    return h("label.inline", h("span.optional", "Speed"), select({ onchange }, choices, this.speed));
  }

  #onKey(event) {
    const { target, key } = event;
    const scope = document.querySelector("dialog[open]") ?? this.element;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input[type=range]")) return;
    const isOffered = (button) => (button.closest("dialog") ?? this.element) === scope;
    const isPressed = (button) => button.ariaKeyShortcuts.toLowerCase() === key.toLowerCase();
    const button = [...scope.querySelectorAll("[aria-keyshortcuts]")].filter(isOffered).find(isPressed);
    // A menu keeps the focus after a choice, and would take a letter as the start of another.
    if (target.matches("select") && (button || /^\w$/.test(key))) event.preventDefault();
    if (!event.repeat) button?.click();
  }
}
