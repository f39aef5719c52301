// The coach switch, and its panel: what an agent would do in the position on the table.

import { SOLVING, agentMenu, agentSummary, disableUnavailable, unavailableAgents } from "./agents.js";
import { postPatiently } from "./api.js";
import { art, h, inWords, notify, put } from "./dom.js";
import { recall, remember } from "./settings.js";

const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export class Coach {
  #asked = null;
  #agent = null;
  #noticed = null;

  constructor(stage, path, options) {
    Object.assign(this, { stage, path, options });
    this.toggle = h("input", { type: "checkbox", role: "switch", checked: recall("coach", false) });
    this.toggle.onchange = () => this.#switch();
    this.menu = agentMenu(stage.game, "Automatic", null, { "aria-label": "Who coaches" });
    this.menu.onchange = () => this.#choose();
    this.body = h(".advice");
    this.panel = h("section.panel.coach", h("h2", "Coach", this.menu), this.body);
    stage.tools.prepend(h("label.inline", this.toggle, "Coach"));
    stage.side.prepend(this.panel);
    // On a small screen the panel is below the fold, so the dock repeats its first line.
    this.cue = h("button.link.tab.coach-cue", { hidden: true, onclick: () => this.panel.scrollIntoView({ block: "end" }) });
    stage.dock.append(this.cue);
    this.clear();
    this.#switch();
  }

  consult(position, frame) {
    this.#asked = { position, frame };
    this.#refresh();
  }

  clear() {
    this.#asked = null;
    this.#unmark();
    put(this.body, h("p.dim", "Advice appears here when a decision is due."));
  }

  #switch() {
    remember("coach", this.toggle.checked);
    this.panel.hidden = !this.toggle.checked;
    if (this.toggle.checked) {
      const disable = (unavailable) => disableUnavailable(this.menu, unavailable);
      unavailableAgents(this.stage.game, this.options).then(disable, () => {}); // asking for advice shows any error
    }
    this.#refresh();
  }

  #choose() {
    this.#agent = this.menu.value || null;
    this.#refresh();
  }

  async #refresh() {
    this.#unmark();
    if (!this.#asked) return;
    const asked = (this.#asked = { ...this.#asked }); // a new token, so stale replies are ignored
    if (!this.toggle.checked) return;
    put(this.body, h("p.dim", "Thinking…"));
    const isWanted = () => asked === this.#asked && !this.stage.signal.aborted;
    const stillSolving = () => {
      if (isWanted() && !this.toggle.ariaBusy) {
        this.toggle.ariaBusy = "true";
        this.#report("working", SOLVING);
      }
      return isWanted();
    };
    try {
      const question = { at: asked.position.at, agent: this.#agent };
      const advice = await postPatiently(`${this.path}/advice`, question, stillSolving);
      if (isWanted()) this.#show(advice, asked);
    } catch (error) {
      if (isWanted()) this.#report("problem", error.message);
    }
    if (isWanted()) this.toggle.ariaBusy = null;
  }

  /** Show a message in the panel, and once as a notice, since a small screen hides the panel. */
  #report(kind, message) {
    put(this.body, h(`p.${kind}`, message));
    const isOutOfSight = this.body.getBoundingClientRect().top > innerHeight - 20;
    if (isOutOfSight && message !== this.#noticed) notify(`Coach: ${(this.#noticed = message)}`);
  }

  #show({ coach, moves, measure, note }, { position, frame }) {
    const exact = moves[0].win_chance !== null;
    const label = (move) => this.stage.game.table.label(move, position.table, frame);
    const row = ({ move, probability, win_chance }, place) =>
      h(
        "tr",
        { "--share": probability },
        h("th", { scope: "row" }, place === 0 && art("star"), label(move)),
        h("td", percent(probability)),
        exact && h("td", percent(win_chance, 1)),
      );
    const headings = ["Move", "Would play", exact && inWords(measure)].filter(Boolean);
    const showAll = exact || moves.length < 4;
    const worthShowing = moves.filter(({ probability }) => showAll || probability >= 0.005);
    this.menu.value = this.#agent = coach;
    put(
      this.body,
      h("table", h("tr", headings.map((text) => h("th.dim", text))), worthShowing.map(row)),
      h("p.dim", `${coach}: ${agentSummary(this.stage.game, coach)}.`),
      h("p.dim", note),
    );
    const { move, probability, win_chance } = moves[0];
    const verb = measure === "win chance" ? "wins" : "scores";
    const figure = exact ? `${verb} ${percent(win_chance, 1)}` : percent(probability);
    put(this.cue, `★ ${label(move)} · ${figure} ↓`);
    this.cue.hidden = false;
    for (const button of this.stage.element.querySelectorAll("[data-move]")) {
      button.classList.toggle("advised", button.dataset.move === moves[0].move);
    }
  }

  #unmark() {
    this.cue.hidden = true;
    this.toggle.ariaBusy = null;
    for (const marked of this.stage.element.querySelectorAll(".advised")) {
      marked.classList.remove("advised");
    }
  }
}
