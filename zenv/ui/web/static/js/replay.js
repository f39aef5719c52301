// Watching a replay. The server turns the file into positions, a few dozen for each request.
//
// A place in a replay is {at, seat, mistake}: after so many moves; for the person in that seat, or
// "all", or null for nobody; and if a review's link led there, the next move as {number, caption}.

import { post } from "./api.js";
import { counted, h, notify, select } from "./dom.js";
import { gameWith, games } from "./games.js";
import { findReplay, keepPlace, keepReplay, placeIn } from "./open-replays.js";
import { showReview } from "./review.js";
import { Stage } from "./stage.js";

class Reel {
  #positions = new Map();

  /** With a `seat` of null, the server chooses whose hand is shown. */
  constructor(file, seat = null) {
    Object.assign(this, { file, seat });
  }

  /** The position after `at` moves. It has the last move's steps, or after a jump the whole log. */
  async position(at, jump) {
    if (!jump && this.#positions.has(at)) return this.#positions.get(at);
    const query = `start=${jump ? at : at - 1}&seat=${this.seat ?? ""}`;
    const { total, options, own_seat, positions } = await post(`replay?${query}`, this.file);
    Object.assign(this, { total, options, ownSeat: own_seat });
    this.#positions = new Map(positions.slice(1).map((position) => [position.at, position]));
    return positions[jump ? 0 : 1];
  }
}

/** Go to a place in a replay, unless the file is refused. */
export async function watchReplay(file, place = {}) {
  const reel = new Reel(file);
  const { game } = await reel.position(0, true);
  const id = await keepReplay(file);
  keepPlace(id, { game, at: 0, seat: reel.ownSeat, ...place });
  location.hash = `#/replay/${id}`;
}

export async function replayScreen(id, signal) {
  const file = findReplay(id);
  if (!file) throw new Error("Open a replay's file again to watch it.");
  const { game, at, seat } = placeIn(id);
  const reel = new Reel(file, games.get(game).private_hands ? seat : null);
  const first = await reel.position(at, true);
  const stage = new Stage(await gameWith(game, reel.options), "Replay", signal, true);
  return { element: stage.element, start: () => new Projector(stage, id, reel, first).begin(first) };
}

class Projector {
  at = 0;
  wanted = 0;
  playing = false;
  busy = false;
  /** Whether the table was drawn for another seat than the one that is now wanted. */
  stale = false;

  constructor(stage, id, reel, { names }) {
    Object.assign(this, { stage, id, reel, names });
    const step = (by) => () => this.seek(this.wanted + by);
    this.slider = h("input", { type: "range", max: reel.total, value: 0, "aria-label": "Move" });
    this.slider.oninput = () => this.seek(this.slider.valueAsNumber);
    this.counter = h("span.counter");
    this.play = h("button.primary", { onclick: () => this.toggle() }, "Play");
    stage.offer(
      "",
      h("button", { onclick: step(-1), "aria-keyshortcuts": "ArrowLeft" }, "Back"),
      this.play,
      h("button", { onclick: step(1), "aria-keyshortcuts": "ArrowRight" }, "Next"),
      h("button", { onclick: () => this.review() }, "How did I play?"),
      stage.game.private_hands && this.handMenu(),
      h(".scrubber", this.slider, this.counter),
    );
  }

  async begin(first) {
    this.wanted = first.at;
    this.busy = true;
    await this.show(first);
    this.busy = false;
    this.run();
  }

  get place() {
    return placeIn(this.id);
  }

  handMenu() {
    const { seat } = this.place;
    const hands = this.names.map((name, number) => [String(number), `${name}'s hand`]);
    const choices = [...(this.reel.ownSeat === null ? [["", "No hand"]] : []), ...hands, ["all", "All hands"]];
    const seatOf = (value) => (/\d/.test(value) ? Number(value) : value || null);
    const onchange = ({ target }) => this.goTo({ at: this.wanted, seat: seatOf(target.value) });
    this.hands = select({ "aria-label": "Whose hand to show", onchange }, choices, String(seat ?? ""));
    return this.hands;
  }

  goTo({ at, seat, mistake }) {
    keepPlace(this.id, { ...this.place, seat, mistake });
    if (this.hands) {
      this.hands.value = seat ?? "";
      this.reel.seat = seat;
    }
    this.stale = true;
    this.seek(at);
  }

  review() {
    const { seat } = this.place;
    const opening = seat === "all" ? this.reel.ownSeat : seat;
    showReview(this.stage.game, this.reel.file, this.names, opening, (place) => this.goTo(place));
  }

  seek(at) {
    this.wanted = Math.max(0, Math.min(at, this.reel.total));
    this.setPlaying(false);
    this.stage.hurry();
    this.run();
  }

  toggle() {
    if (this.playing) return this.seek(this.wanted);
    if (this.wanted === this.reel.total) this.wanted = 0;
    this.setPlaying(true);
    this.run();
  }

  setPlaying(playing) {
    this.playing = playing;
    this.play.textContent = playing ? "Pause" : "Play";
  }

  /** Show positions until the requested move is reached. Only one such loop runs at a time. */
  async run() {
    if (this.busy) return;
    this.busy = true;
    try {
      while (!this.stage.signal.aborted) {
        if (this.playing && this.wanted === this.at && this.at < this.reel.total) this.wanted += 1;
        if (this.wanted === this.at && !this.stale) break;
        const jump = this.stale || this.wanted !== this.at + 1;
        this.stale = false;
        await this.show(await this.reel.position(this.wanted, jump));
        if (this.playing) await this.stage.wait(150);
      }
    } catch (error) {
      this.wanted = this.at;
      notify(error.message);
    }
    this.setPlaying(false);
    this.busy = false;
  }

  async show(position) {
    this.at = position.at;
    const { mistake, ...place } = this.place;
    const isNear = mistake && (this.at === mistake.number || this.at === mistake.number - 1);
    keepPlace(this.id, { ...place, at: this.at, mistake: isNear ? mistake : null });
    this.slider.value = this.wanted;
    this.counter.textContent = this.count();
    await this.stage.perform({ ...position, moves: [], agents: null }); // replays omit agents
    this.stage.showDeadEnd(position.dead_end);
    this.stage.say(position.result?.text ?? this.place.mistake?.caption ?? this.latestLine());
  }

  /** The counter names the move that the caption is about: the last, or a mistake that is next. */
  count() {
    const { at, reel } = this;
    if (at + 1 === this.place.mistake?.number) return `Before move ${at + 1} of ${reel.total}`;
    return at === 0 ? `Start, with ${counted(reel.total, "move")} to come` : `Move ${at} of ${reel.total}`;
  }

  latestLine() {
    const asides = "[data-kind=turn], [data-kind=dead-end], [data-kind=note]";
    const line = this.at > 0 && this.stage.log.querySelector(`li:not(${asides}) > span`);
    return line ? line.textContent : "The game is dealt.";
  }
}
