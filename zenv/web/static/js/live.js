// A game in progress: a free game, or a day's challenge.

import { get, post } from "./api.js";
import { challengeResult } from "./challenge.js";
import { Coach } from "./coach.js";
import { art, h, notify } from "./dom.js";
import { games } from "./games.js";
import { playAgain } from "./new-game.js";
import { aimPanel } from "./parts.js";
import { watchReplay } from "./replay.js";
import { recall, remember } from "./settings.js";
import { Stage } from "./stage.js";

const STALE = 409;

/** `path` is the game's place in the API; `day` is given for a challenge. */
export async function liveScreen(path, signal, day = null) {
  const position = await get(path);
  const game = games.get(position.game);
  const stage = new Stage(game, day && `Challenge of ${day}`, signal);
  return { element: stage.element, start: () => new Live(stage, path, day).show(position) };
}

class Live {
  paused = false;
  listening = false;

  constructor(stage, path, day) {
    Object.assign(this, { stage, path, day, game: stage.game });
    this.aim = aimPanel(this.game);
    if (!recall(`finished.${this.game.name}`)) stage.side.prepend(this.aim);
    this.coach = day ? null : new Coach(stage, path);
    stage.element.addEventListener("click", ({ target }) => {
      const action = target.closest("[data-move]")?.dataset.move;
      if (action && this.listening) this.send("moves", { action });
    });
  }

  async show(position) {
    this.position = position;
    this.offerToWait("");
    const view = await this.stage.perform(position);
    if (this.stage.signal.aborted) return;
    if (position.result) this.finish();
    else if (position.moves.length) this.askPerson(view);
    else if (this.paused) this.rest(view);
    else this.advance();
  }

  async send(route, message) {
    this.listening = false;
    this.coach?.clear();
    try {
      const position = await post(`${this.path}/${route}`, { at: this.position.at, ...message });
      if (!this.stage.signal.aborted) this.show(position);
    } catch (error) {
      if (error.status !== STALE) return this.offerToRetry(error);
      notify("This game went on in another tab. Here is where it stands.");
      this.reload();
    }
  }

  reload() {
    get(this.path).then((position) => this.show(position), (error) => this.offerToRetry(error));
  }

  advance() {
    const { names, actor } = this.position;
    const slow = setTimeout(() => this.offerToWait(`${names[actor]} is thinking…`), 400);
    this.send("advance").finally(() => clearTimeout(slow));
  }

  askPerson(view) {
    const { table, names, actor, agents } = this.position;
    const { prompt, buttons } = this.game.table.ask(table, view);
    const inCompany = agents.filter((agent) => !agent).length > 1;
    this.stage.offer([inCompany && h("strong", `${names[actor]}: `), prompt], buttons);
    this.listening = true;
    this.coach?.consult(this.position, view);
  }

  offerToWait(caption) {
    const pause = () => {
      this.paused = true;
      this.stage.hurry();
    };
    const watching = this.position.agents.every(Boolean);
    const [text, onclick] = watching ? ["Pause", pause] : ["Skip", () => this.stage.hurry()];
    // A watcher's button stays put from move to move, so that a click cannot miss it.
    this.waitButton ??= h("button.quiet", { onclick, "aria-keyshortcuts": "Escape" }, text);
    if (!this.waitButton.isConnected) this.stage.offer(null, this.waitButton);
    if (caption) this.stage.caption.textContent = caption;
  }

  rest(view) {
    const go = (paused) => () => {
      this.paused = paused;
      this.offerToWait("");
      this.advance();
    };
    this.stage.offer(
      `Paused before a move of ${this.position.names[this.position.actor]}.`,
      h("button.primary", { onclick: go(false) }, "Go on"),
      h("button", { onclick: go(true) }, "One move"),
    );
    this.coach.consult(this.position, view);
  }

  offerToRetry(error) {
    this.stage.offer(
      error.message,
      h("button.primary", { onclick: () => this.reload() }, "Try again"),
      h("a.button", { href: "#/" }, "All games"),
    );
  }

  finish() {
    const { result, agents, table } = this.position;
    const lost = !result.winners.some((seat) => !agents[seat] || agents.every(Boolean));
    const replay = `api/${this.path}/replay`;
    const watch = async () => watchReplay(await (await fetch(replay)).blob());
    const headline = this.game.table.verdict?.(table) ?? result.text;
    this.stage.offer(
      h("span.verdict", { class: lost && "lost" }, art(lost ? "grave" : "star"), headline),
      !this.day && h("button.primary", { onclick: () => playAgain(this.game) }, "Play again"),
      h("button", { onclick: () => watch().catch((e) => notify(e.message)) }, "Watch replay"),
      h("a.button", { href: replay, download: true }, "Save replay"),
      h("a.button", { href: "#/" }, "All games"),
    );
    this.aim.remove();
    remember(`finished.${this.game.name}`, true);
    if (this.day) this.stage.side.prepend(challengeResult(this.game, this.day));
  }
}
