// A game in progress: a free game, or a day's challenge.

import { get, getFile, post } from "./api.js";
import { challengeButton, challengeResult } from "./challenge.js";
import { Coach } from "./coach.js";
import { art, h, notify } from "./dom.js";
import { gameWith } from "./games.js";
import { startButton } from "./new-game.js";
import { aimBanner, aimPanel, markFinalMoves } from "./parts.js";
import { watchReplay } from "./replay.js";
import { showReview } from "./review.js";
import { recall, remember } from "./settings.js";
import { Stage } from "./stage.js";

const [GONE, STALE, CLOSED] = [404, 409, 410];

const MOST_PAUSED = 50;

const homeLink = () => h("a.button", { href: "#/" }, "All games");

/** `path` is the game's URL in the API. `day` is given only for Today's Challenge. */
export async function liveScreen(path, signal, day = null) {
  const position = await get(path);
  const game = await gameWith(position.game, position.options);
  const stage = new Stage(game, day && `Challenge of ${day}`, signal);
  return { element: stage.element, start: () => new Live(stage, path, day, position).show(position) };
}

class Live {
  /** Whether the page waits for the visitor, and not for the server or an animation. */
  idle = false;
  givingUp = false;
  #paused;
  /** Skip was pressed, and no person has been asked since. */
  skipping = false;
  /** When people with private hands share the screen: the seat of the one who is looking. */
  atScreen = null;

  constructor(stage, path, day, { options, seats }) {
    Object.assign(this, { stage, path, day, game: stage.game });
    this.#paused = recall("paused", []).includes(path);
    this.request = { game: this.game.name, options, seats };
    [this.aim, this.banner] = [aimPanel(this.game), aimBanner(this.game)];
    if (!recall(`finished.${this.game.name}`)) {
      stage.side.prepend(this.aim);
      stage.felt.before(this.banner);
    }
    this.coach = day ? null : new Coach(stage, path, options);
    stage.element.addEventListener("click", ({ target }) => {
      const action = target.closest("[data-move]")?.dataset.move;
      if (!action) return;
      this.banner.remove();
      this.send("moves", { action });
    });
  }

  /** Kept in the browser, so that a game that is watched stays paused after a reload. */
  get paused() {
    return this.#paused;
  }

  set paused(paused) {
    this.#paused = paused;
    const others = recall("paused", []).filter((path) => path !== this.path);
    remember("paused", (paused ? [this.path, ...others] : others).slice(0, MOST_PAUSED));
  }

  async show(position) {
    this.position = position;
    if (position.log?.length) this.banner.remove();
    this.offerToWait();
    const changesHands = "public_table" in position && position.moves.length > 0 && position.actor !== this.atScreen;
    const shown = changesHands ? { ...position, table: position.public_table, moves: [] } : position;
    const frame = await this.stage.perform(shown, this.skipping);
    if (this.stage.signal.aborted) return;
    this.skipping &&= !position.moves.length;
    this.idle = true;
    this.showDeadEnd();
    if (this.givingUp && !position.result) this.giveUp();
    else if (changesHands) this.handOver();
    else if (position.result) this.finish();
    else if (position.closed) this.sayClosed();
    else if (position.moves.length) this.askPerson(frame);
    else if (this.paused) this.rest(frame);
    else this.advance();
  }

  showDeadEnd() {
    const { dead_end, result, closed } = this.position;
    const onclick = () => {
      this.givingUp = true;
      if (this.idle) this.giveUp();
      else this.stage.hurry();
    };
    if (dead_end) this.banner.remove();
    this.stage.showDeadEnd(dead_end, !result && !closed && h("button", { onclick }, "End the game"));
  }

  giveUp() {
    this.givingUp = false;
    this.send("give-up");
  }

  async send(route, message) {
    this.idle = false;
    this.stage.withdrawMoves();
    this.coach?.clear();
    try {
      const position = await post(`${this.path}/${route}`, { at: this.position.at, ...message });
      if (!this.stage.signal.aborted) this.show(position);
    } catch (error) {
      if (error.status === STALE) notify("This game went on in another tab. Here is where it stands.");
      if (error.status === STALE || error.status === CLOSED) this.reload();
      else this.sayFailed(error);
    }
  }

  reload() {
    get(this.path).then((position) => this.show(position), (error) => this.sayFailed(error));
  }

  advance() {
    const { names, actor } = this.position;
    const slow = setTimeout(() => this.stage.say(`${names[actor]} is thinking…`), 400);
    this.send("advance").finally(() => clearTimeout(slow));
  }

  handOver() {
    const { names, actor } = this.position;
    const onclick = () => {
      this.atScreen = actor;
      this.show({ ...this.position, steps: [], log: null });
    };
    this.stage.offer(`Pass the screen to ${names[actor]}.`, h("button.primary", { onclick }, "Show my hand"));
  }

  askPerson(frame) {
    const { table, names, actor, agents, final_moves } = this.position;
    const { prompt, buttons } = this.game.table.ask(table, frame);
    const inCompany = agents.filter((agent) => !agent).length > 1;
    this.stage.offer([inCompany && h("strong", h("span.who", names[actor]), ": "), prompt], buttons);
    markFinalMoves(this.stage.element, final_moves);
    this.coach?.consult(this.position, frame);
  }

  offerToWait() {
    const watching = this.position.agents.every(Boolean);
    const onclick = () => {
      [this.paused, this.skipping] = [watching, !watching];
      this.stage.hurry();
    };
    // Keep the same button across moves: replacing it could swallow a click.
    this.waitButton ??= h("button.tab.skip", { onclick, "aria-keyshortcuts": "Escape" }, watching ? "Pause" : "Skip");
    if (watching || this.stage.speed !== "Instant") this.stage.offerOnly(this.waitButton);
  }

  rest(frame) {
    const go = (paused) => () => {
      this.paused = paused;
      this.offerToWait();
      this.advance();
    };
    this.stage.offer(
      `Paused before a move of ${this.position.names[this.position.actor]}.`,
      h("button.primary", { onclick: go(false) }, "Go on"),
      h("button", { onclick: go(true) }, "One move"),
    );
    this.coach.consult(this.position, frame);
  }

  sayFailed(error) {
    if (error.status !== GONE) {
      const retry = h("button.primary", { onclick: () => this.reload() }, "Try again");
      return this.stage.offer(error.message, retry, homeLink());
    }
    const anew = this.day
      ? challengeButton(this.game)
      : startButton("Start a new game like it", this.request, { class: "primary" });
    this.stage.offer(error.message, anew, homeLink());
  }

  sayClosed() {
    const caption = "This attempt is closed: a challenge must be finished by the day after it began.";
    this.stage.offer(caption, challengeButton(this.game), homeLink());
  }

  /** The replay is fetched as soon as the game ends, so that it survives a server restart. */
  replayButtons() {
    const fetchFile = () => getFile(`${this.path}/replay`);
    let file = fetchFile();
    file.catch(() => {}); // a click retries, and shows any error
    const withFile = (use) => () => {
      file = file.catch(fetchFile);
      file.then(use).catch((error) => (error.status === GONE ? this.sayFailed(error) : notify(error.message)));
    };
    const save = (blob) => {
      const href = URL.createObjectURL(blob);
      h("a", { href, download: `${this.game.name}-${this.day ?? this.path.slice(-6)}.json` }).click();
      this.stage.signal.addEventListener("abort", () => URL.revokeObjectURL(href));
    };
    const saveInstead = (event) => {
      event.preventDefault();
      withFile(save)();
    };
    const { agents, names } = this.position;
    // Among people with private hands, no seat is shown until it is asked for.
    const seat = "public_table" in this.position ? null : Math.max(agents.indexOf(null), 0);
    const review = (blob) => {
      const goTo = (place) => watchReplay(blob, place).catch((error) => notify(error.message));
      showReview(this.game, blob, names, seat, goTo);
    };
    return [
      h("button", { onclick: withFile(review) }, "How did I play?"),
      h("button", { onclick: withFile((blob) => watchReplay(blob, { seat })) }, "Watch replay"),
      h("a.button", { href: `api/${this.path}/replay`, onclick: saveInstead }, "Save replay"),
    ];
  }

  finish() {
    const { result, outcomes, agents } = this.position;
    const ours = outcomes.filter((_, seat) => !agents[seat] || agents.every(Boolean));
    const won = ours.some((outcome) => outcome === "win" || outcome === "shared-win");
    const lost = ours.every((outcome) => outcome === "loss");
    const picture = (won || lost) && art(won ? "star" : "grave");
    this.stage.offer(
      h("span.verdict", { class: !won && (lost ? "lost" : "level") }, picture, result.text),
      !this.day && startButton("Play again", this.request, { class: "primary" }),
      this.replayButtons(),
      homeLink(),
    );
    this.aim.remove();
    this.banner.remove();
    remember(`finished.${this.game.name}`, true);
    if (this.day) this.stage.side.prepend(challengeResult(this.game, this.day));
  }
}
