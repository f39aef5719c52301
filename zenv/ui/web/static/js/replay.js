// Watching a replay. The server turns the file into positions, a few dozen for each request.

import { post } from "./api.js";
import { counted, h, notify } from "./dom.js";
import { games } from "./games.js";
import { mistakeCaptions, showReview } from "./review.js";
import { tabMemory } from "./settings.js";
import { Stage } from "./stage.js";

let opened = null;

class Reel {
  #positions = new Map();

  constructor(file) {
    this.file = file;
  }

  /** The position after `at` moves. It has the last move's steps, or after a jump the whole log. */
  async position(at, jump) {
    if (!jump && this.#positions.has(at)) return this.#positions.get(at);
    const { total, positions } = await post(`replay?start=${jump ? at : at - 1}`, this.file);
    this.total = total;
    this.#positions = new Map(positions.slice(1).map((position) => [position.at, position]));
    return positions[jump ? 0 : 1];
  }
}

/** Go to the replay screen, after `at` moves, unless the file is refused. A review opens on `seat`. */
export async function watchReplay(file, at = 0, seat = null) {
  const reel = new Reel(file);
  await reel.position(0, true);
  opened = reel;
  tabMemory.remember("replay.file", [...new Uint8Array(await file.arrayBuffer())]);
  tabMemory.remember("replay.at", at);
  tabMemory.remember("replay.seat", seat);
  tabMemory.remember("replay.captions", mistakeCaptions(file));
  location.hash = "#/replay";
}

/** The replay that this tab had open before a reload. */
function reopen() {
  const bytes = tabMemory.recall("replay.file");
  return bytes && new Reel(new Blob([new Uint8Array(bytes)]));
}

export async function replayScreen(signal) {
  opened ??= reopen();
  if (!opened) throw new Error("Open a replay's file again to watch it.");
  const reel = opened;
  const first = await reel.position(tabMemory.recall("replay.at", 0), true);
  const stage = new Stage(games.get(first.game), "Replay", signal);
  return { element: stage.element, start: () => new Projector(stage, reel).begin(first) };
}

class Projector {
  at = 0;
  wanted = 0;
  playing = false;
  busy = false;

  constructor(stage, reel) {
    Object.assign(this, { stage, reel });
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
      h(".scrubber", this.slider, this.counter),
    );
  }

  async begin(first) {
    [this.wanted, this.names] = [first.at, first.names];
    this.busy = true;
    await this.show(first);
    this.busy = false;
    this.run();
  }

  review() {
    const { game } = this.stage;
    // A file does not say who was a person, but agents play under their own names.
    const isPerson = (name) => !game.agents.some((agent) => name.replace(/ #\d+$/, "") === agent.name);
    const seat = tabMemory.recall("replay.seat") ?? Math.max(this.names.findIndex(isPerson), 0);
    const goTo = (at) => {
      tabMemory.remember("replay.captions", mistakeCaptions(this.reel.file));
      this.seek(at);
      if (at === this.at) this.caption();
    };
    showReview(game, this.reel.file, goTo, seat);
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
        if (this.wanted === this.at) break;
        await this.show(await this.reel.position(this.wanted, this.wanted !== this.at + 1));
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
    tabMemory.remember("replay.at", this.at);
    this.slider.value = this.wanted;
    this.result = position.result;
    this.caption();
    await this.stage.perform({ ...position, moves: [], agents: null }); // replays omit agents
    this.caption();
  }

  /** The counter names the move that is about to be made, as a review's links do. */
  caption() {
    const { at, reel } = this;
    this.counter.textContent = at < reel.total ? `Move ${at + 1} of ${reel.total}` : `End, after ${counted(at, "move")}`;
    const latest = this.stage.log.firstChild?.textContent ?? "The game is dealt.";
    this.stage.say(this.result?.text ?? tabMemory.recall("replay.captions", {})[at + 1] ?? latest);
  }
}
