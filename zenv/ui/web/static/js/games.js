// The server's games, each with the table that draws it.
//
// A table is the module that a `Game` names as its `browser_table`, with its style sheet. It exports:
//   draw(scene, frame)         the table, as an element
//   ask(scene, frame)          {prompt, buttons} for a person's turn
//   label(move, scene, frame)  a move in words
//   cover()                   a picture for the home page
//   beats                     by kind of step, how long it is shown, relative to the default of 1
//   situation(scene)           optional: for a review's row, what a move was an answer to
// `frame` is {names, agents, moves, final_moves, step, before}. A click on an element with
// `data-move` plays that move; see motion.js for `data-key`, `data-from` and `data-subject`.
// A table fills the container `felt`, and sizes its pieces to fit in `cqw` and `cqh`.

import { get, post } from "./api.js";
import { h } from "./dom.js";
import * as plainText from "./plain-text.js";

export const games = new Map();

async function loadTable({ name, has_table }) {
  if (!has_table) return plainText;
  const sheet = h("link", { rel: "stylesheet", href: `static/tables/${name}.css` });
  const styled = new Promise((resolve) => (sheet.onload = sheet.onerror = resolve));
  document.head.append(sheet);
  const [table] = await Promise.all([import(`../tables/${name}.js`), styled]);
  return table;
}

/** A game, with the rules that fit these options. Without any, it has the default ones. */
export async function gameWith(name, options) {
  const game = games.get(name);
  const areUsual = !options || JSON.stringify(options) === JSON.stringify(game.defaults[game.default_players]);
  return areUsual ? game : { ...game, ...(await post("rules", { game: name, options })) };
}

export async function loadGames() {
  const lobby = await get("lobby");
  const tables = await Promise.all(lobby.games.map(loadTable));
  lobby.games.forEach((game, place) => games.set(game.name, { ...game, table: tables[place] }));
}
