// Starting a game: at once with the usual choices, or through the form of seats and options.

import { post } from "./api.js";
import { h, inWords, notify, openDialog, put, select, times } from "./dom.js";
import { recall, remember } from "./settings.js";

const usualSeat = (game, seat) => (seat === 0 ? {} : { agent: game.default_opponent });

const usualWish = (game) => ({
  game: game.name,
  options: {},
  seats: times(game.default_players, (seat) => usualSeat(game, seat)),
});

async function start(wish) {
  const { id } = await post("games", wish);
  remember(`last.${wish.game}`, wish);
  location.hash = `#/game/${id}`;
}

const startOrSay = (wish) => start(wish).catch((error) => notify(error.message));

export const playNow = (game) => startOrSay(usualWish(game));

export const playAgain = (game) => startOrSay(recall(`last.${game.name}`, usualWish(game)));

function seatRow(game, seat, place) {
  const summary = h("small.dim");
  const name = h("input", { type: "text", maxlength: 24, placeholder: "Name" });
  const choices = [["", "A person"], ...game.agents.map(({ name }) => [name, name])];
  const who = select({}, choices, seat.agent ?? "");
  const update = () => {
    seat.agent = who.value || undefined;
    seat.name = name.value.trim() || undefined;
    name.hidden = Boolean(seat.agent);
    summary.hidden = !seat.agent;
    summary.textContent = game.agents.find(({ name }) => name === seat.agent)?.summary ?? "";
  };
  name.ariaLabel = `Name in seat ${place + 1}`;
  name.value = seat.name ?? "";
  who.onchange = name.oninput = update;
  update();
  return h(".field", h("label", `Seat ${place + 1}`, who), name, summary);
}

function optionInput({ words, low, high }, value, set) {
  if (typeof value === "boolean") {
    const onchange = ({ target }) => set(target.checked);
    return h("input", { type: "checkbox", role: "switch", checked: value, onchange });
  }
  const onchange = ({ target }) => set(target.value);
  if (words.length) return select({ onchange }, words.map((word) => [word, word]), value);
  const type = typeof value === "number" ? "number" : "text";
  return h("input", { type, value, min: low, max: high, step: "any", required: true, onchange });
}

function optionRow(option, defaults, chosen) {
  const { name, meaning } = option;
  const input = optionInput(option, chosen[name] ?? defaults[name], (to) => (chosen[name] = to));
  return h(".field", h("label", inWords(name), input), h("small.dim", meaning));
}

export function openNewGame(game) {
  const wish = usualWish(game);
  const [seats, options, problem] = [h("div"), h("div"), h("p.problem", { role: "alert" })];
  const seatPlayers = (count) => {
    wish.seats = times(count, (place) => wish.seats[place] ?? usualSeat(game, place));
    put(seats, wish.seats.map((seat, place) => seatRow(game, seat, place)));
    put(options, game.options.map((each) => optionRow(each, game.defaults[count], wish.options)));
  };
  const players = select(
    { onchange: ({ target }) => seatPlayers(Number(target.value)) },
    game.players.map((count) => [count, count]),
    game.default_players,
  );
  const submit = h("button.primary", "Start the game");
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    await start(wish).catch((error) => (problem.textContent = error.message));
    submit.disabled = false;
  };
  seatPlayers(game.default_players);
  const hint = h("small.dim", "People share this screen. With agents in every seat, you watch.");
  openDialog(
    game.title,
    h(
      "form",
      { onsubmit },
      h("h3", "Who plays"),
      h(".field", h("label", "Players", players), hint),
      seats,
      game.options.length > 0 && h("h3", "Options"),
      options,
      problem,
      submit,
    ),
  );
}
