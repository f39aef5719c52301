// The coach switch, and its panel: what an agent would do in the position on the table.

import { post } from "./api.js";
import { art, h, put, select } from "./dom.js";
import { recall, remember } from "./settings.js";

const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

export class Coach {
  #asked = null;
  #agent = null;

  constructor(stage, path) {
    Object.assign(this, { stage, path });
    const on = recall("coach", false);
    const names = stage.game.agents.map(({ name }) => [name, name]);
    this.toggle = h("input", { type: "checkbox", role: "switch", checked: on });
    this.toggle.onchange = () => this.#switch();
    this.menu = select({ "aria-label": "Who coaches" }, [["", "Automatic"], ...names], "");
    this.menu.onchange = () => this.#choose();
    this.body = h(".advice");
    this.panel = h("section.panel.coach", { hidden: !on }, h("h2", "Coach", this.menu), this.body);
    stage.tools.prepend(h("label.inline", this.toggle, "Coach"));
    stage.side.prepend(this.panel);
    this.clear();
  }

  consult(position, view) {
    this.#asked = { position, view };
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
    this.#refresh();
  }

  #choose() {
    this.#agent = this.menu.value || null;
    this.#refresh();
  }

  async #refresh() {
    this.#unmark();
    if (!this.#asked) return;
    const asked = (this.#asked = { ...this.#asked }); // so that an earlier answer is ignored
    if (!this.toggle.checked) return;
    put(this.body, h("p.dim", "Thinking…"));
    try {
      const question = { at: asked.position.at, agent: this.#agent };
      const advice = await post(`${this.path}/advice`, question);
      if (asked === this.#asked) this.#show(advice, asked);
    } catch (error) {
      if (asked === this.#asked) put(this.body, h("p.problem", error.message));
    }
  }

  #show({ coach, moves, value }, { position, view }) {
    const exact = moves[0].win_chance !== null;
    const label = (move) => this.stage.game.table.label(move, position.table, view);
    const row = ({ move, probability, win_chance }, place) =>
      h(
        "tr",
        { "--share": probability },
        h("th", { scope: "row" }, place === 0 && art("star"), label(move)),
        h("td", percent(probability)),
        exact && h("td", percent(win_chance, 1)),
      );
    const headings = ["Move", "Would play", exact && "Win chance"].filter(Boolean);
    const worthShowing = moves.filter(({ probability }) => moves.length < 4 || probability >= 0.005);
    this.menu.value = this.#agent = coach;
    put(
      this.body,
      h("table", h("tr", headings.map((text) => h("th.dim", text))), worthShowing.map(row)),
      exact && h("p.dim", "Win chances are exact, with best play by both from here."),
      value !== null && h("p.dim", `It expects a reward of ${value.toFixed(2)} from here.`),
    );
    for (const button of this.stage.element.querySelectorAll("[data-move]")) {
      button.classList.toggle("advised", button.dataset.move === moves[0].move);
    }
  }

  #unmark() {
    for (const marked of this.stage.element.querySelectorAll(".advised")) {
      marked.classList.remove("advised");
    }
  }
}
