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

const link = (href, game, who, moves) =>
  h(
    "li",
    h("a.button", { href }, h("strong", game.title), h("small.dim", `${who} · ${counted(moves, "move")}`)),
  );

async function freeGames() {
  const ids = recall("opened", []);
  const found = ids.length ? (await get(`games?ids=${ids}`)).games : [];
  return found.map(({ id, game, names, at }) => link(`#/game/${id}`, games.get(game), names.join(", "), at));
}

async function challenges(game) {
  const { history } = await get(`daily/${game.name}`);
  return history
    .filter(({ ending, closed }) => !ending && !closed)
    .map(({ day, moves }) => link(`#/daily/${game.name}/${day}`, game, `Challenge of ${day}`, moves));
}

/** A section of the home page, or false if there are none. */
export async function unfinishedGames() {
  const daily = [...games.values()].filter((game) => game.daily);
  const answers = await Promise.allSettled([...daily.map(challenges), freeGames()]);
  const links = answers.flatMap(({ value }) => value ?? []);
  return links.length > 0 && h("section.unfinished", h("h2", "Unfinished games"), h("ul", links));
}
