// A game in progress: a free game, or a day's challenge.

import { get, getFile, post } from "./api.js";
import { challengeButton, challengeResult } from "./challenge.js";
import { Coach } from "./coach.js";
import { art, h, notify } from "./dom.js";
import { games } from "./games.js";
import { startButton } from "./new-game.js";
import { aimBanner, aimPanel, markFinalMoves } from "./parts.js";
import { watchReplay } from "./replay.js";
import { showReview } from "./review.js";
import { recall, remember } from "./settings.js";
import { Stage } from "./stage.js";

const [GONE, STALE, CLOSED] = [404, 409, 410];

const homeLink = () => h("a.button", { href: "#/" }, "All games");

/** `path` is the game's URL in the API. `day` is given only for Today's Challenge. */
export async function liveScreen(path, signal, day = null) {
  const position = await get(path);
  const game = games.get(position.game);
  const stage = new Stage(game, day && `Challenge of ${day}`, signal);
  return { element: stage.element, start: () => new Live(stage, path, day, position).show(position) };
}

class Live {
  paused = false;
  /** Skip was pressed, and no person has been asked since. */
  skipping = false;
  /** When people with private hands share the screen: the seat of the one who is looking. */
  atScreen = null;

  constructor(stage, path, day, { options, seats }) {
    Object.assign(this, { stage, path, day, game: stage.game });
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

  async show(position) {
    this.position = position;
    if (position.log?.length) this.banner.remove();
    this.offerToWait();
    const changesHands = "public_table" in position && position.moves.length > 0 && position.actor !== this.atScreen;
    const shown = changesHands ? { ...position, table: position.public_table, moves: [] } : position;
    const frame = await this.stage.perform(shown, this.skipping);
    if (this.stage.signal.aborted) return;
    this.skipping &&= !position.moves.length;
    if (changesHands) this.handOver();
    else if (position.result) this.finish();
    else if (position.closed) this.sayClosed();
    else if (position.moves.length) this.askPerson(frame);
    else if (this.paused) this.rest(frame);
    else this.advance();
  }

  async send(route, message) {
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
    this.stage.offer([inCompany && h("strong", `${names[actor]}: `), prompt], buttons);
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
    this.waitButton ??= h("button.skip", { onclick, "aria-keyshortcuts": "Escape" }, watching ? "Pause" : "Skip");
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
    const seat = Math.max(this.position.agents.indexOf(null), 0);
    const review = (blob) => {
      const goTo = (at) => watchReplay(blob, at, seat).catch((error) => notify(error.message));
      showReview(this.game, blob, goTo, seat);
    };
    return [
      h("button", { onclick: withFile(review) }, "How did I play?"),
      h("button", { onclick: withFile((blob) => watchReplay(blob, 0, seat)) }, "Watch replay"),
      h("a.button", { href: `api/${this.path}/replay`, onclick: saveInstead }, "Save replay"),
    ];
  }

  finish() {
    const { result, agents } = this.position;
    const lost = !result.winners.some((seat) => !agents[seat] || agents.every(Boolean));
    this.stage.offer(
      h("span.verdict", { class: lost && "lost" }, art(lost ? "grave" : "star"), result.text),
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
