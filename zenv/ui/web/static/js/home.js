// The home page: a box for each game.

import { challengeButton, challengeStatus } from "./challenge.js";
import { art, counted, h, notify } from "./dom.js";
import { games } from "./games.js";
import { openNewGame, startButton, usualRequest } from "./new-game.js";
import { logo, rulesButton } from "./parts.js";
import { watchReplay } from "./replay.js";
import { unfinishedGames } from "./unfinished.js";

function playButtons(game) {
  if (!game.daily) return startButton("Play", usualRequest(game), { class: "primary" });
  return [challengeButton(game), startButton("New Random Game", usualRequest(game))];
}

function box(game) {
  const most = counted(game.players.at(-1), "player");
  const players = game.players.length > 1 ? `${game.players[0]} to ${most}` : most;
  return h(
    "article.box",
    { "data-game": game.name },
    h(".cover", { "aria-hidden": "true" }, game.table.cover()),
    h("h2", game.title),
    h("p.eyebrow", game.cooperative && game.players.at(-1) > 1 ? `${players}, one team` : players),
    h("p.summary", game.summary),
    game.daily && challengeStatus(game),
    h(".start", playButtons(game)),
    h(
      "footer",
      h("button.quiet", { onclick: () => openNewGame(game) }, art("sliders"), "Seats and options"),
      rulesButton(game),
    ),
  );
}

function replayPicker() {
  const picker = h("input", { type: "file", accept: ".json,application/json", hidden: true });
  picker.onchange = async () => {
    if (picker.files[0]) await watchReplay(picker.files[0]).catch((e) => notify(e.message));
    picker.value = "";
  };
  return [h("button.quiet", { onclick: () => picker.click() }, "Open a replay"), picker];
}

export async function homeScreen() {
  document.title = "zenv";
  const element = h(
    ".home",
    h(
      ".hero",
      art("skyline"),
      h("header.bar", logo(), h(".tools", replayPicker())),
      h("h1", "Game night", h("br"), "of the ", h("em", "living dead")),
      h("p", "Play the bots, play your friends, or watch the agents play each other."),
    ),
    h("main.boxes", [...games.values()].map(box)),
    await unfinishedGames(),
    h("p.small-print", "Unofficial versions, with artwork of our own. The rules name the makers."),
  );
  return { element };
}
