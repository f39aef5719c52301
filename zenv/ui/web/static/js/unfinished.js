// The games that this browser has open, for the home page to list.

import { get } from "./api.js";
import { counted, h } from "./dom.js";
import { games } from "./games.js";
import { recall, remember } from "./settings.js";

const MOST_KEPT = 50;

export function noteOpened(id) {
  const others = recall("opened", []).filter((other) => other !== id);
  remember("opened", [id, ...others].slice(0, MOST_KEPT));
}

const link = (href, game, lines, ...more) =>
  h(
    "li",
    h("a.button", { href }, h("strong", game.title), lines.map((line) => h("small.dim", line))),
    more,
  );

function dismissButton(id) {
  const onclick = ({ target }) => {
    remember("opened", recall("opened", []).filter((other) => other !== id));
    const row = target.closest("li");
    (row.parentNode.children.length > 1 ? row : row.closest("section")).remove();
  };
  return h("button.quiet", { onclick, "aria-label": "Dismiss this game" }, "✕");
}

async function freeGames() {
  const ids = recall("opened", []);
  const found = ids.length ? (await get(`games?ids=${ids}`)).games : [];
  return found.map(({ id, game, names, at, latest }) =>
    link(`#/game/${id}`, games.get(game), [`${names.join(", ")} · ${counted(at, "move")}`, latest], dismissButton(id)),
  );
}

async function challenges(game) {
  const { history } = await get(`daily/${game.name}`);
  return history
    .filter(({ ending, closed }) => !ending && !closed)
    .map(({ day, moves }) => link(`#/daily/${game.name}/${day}`, game, [`Challenge of ${day} · ${counted(moves, "move")}`]));
}

/** A section of the home page, or false if there are none. */
export async function unfinishedGames() {
  const daily = [...games.values()].filter((game) => game.daily);
  const answers = await Promise.allSettled([...daily.map(challenges), freeGames()]);
  const links = answers.flatMap(({ value }) => value ?? []);
  return links.length > 0 && h("section.unfinished", h("h2", "Unfinished games"), h("ul", links));
}
