// Starting a game: at once with the usual choices, or through the form of seats and options.
// A request for one is {game, options, seats}.

import { SOLVING, agentMenu, agentSummary, disableUnavailable, unavailableAgents } from "./agents.js";
import { postPatiently } from "./api.js";
import { h, inWords, notify, openDialog, put, select, times } from "./dom.js";
import { recall, remember } from "./settings.js";

const usualSeat = (game, seat) => (seat === 0 ? {} : { agent: game.default_opponent });

export const usualRequest = (game) => ({
  game: game.name,
  options: {},
  seats: times(game.default_players, (seat) => usualSeat(game, seat)),
});

/** Create a game and open it. The button stays disabled meanwhile, to prevent a second game. */
async function start(request, button, saySolving) {
  button.disabled = true;
  const stillSolving = () => {
    if (button.isConnected) saySolving();
    return button.isConnected;
  };
  try {
    const created = await postPatiently("games", request, stillSolving);
    if (created) location.hash = `#/game/${created.id}`;
  } catch (error) {
    button.disabled = false;
    throw error;
  }
}

export function startButton(text, request, attributes = {}) {
  const onclick = () =>
    start(request, button, () => notify(SOLVING)).catch((error) => notify(error.message));
  const button = h("button", { onclick, ...attributes }, text);
  return button;
}

/** The form's last choices, less whatever this server does not offer. */
function lastRequest(game) {
  const { seats, options } = recall(`form.${game.name}`, {});
  if (!game.players.includes(seats?.length)) return usualRequest(game);
  const isOffered = ({ agent }) => !agent || game.agents.some(({ name }) => name === agent);
  const isOption = ([key]) => game.options.some(({ name }) => name === key);
  return {
    game: game.name,
    options: Object.fromEntries(Object.entries(options).filter(isOption)),
    seats: seats.map((seat, place) => (isOffered(seat) ? seat : usualSeat(game, place))),
  };
}

function seatRow(game, seat, place) {
  const summary = h("small.dim");
  const name = h("input", { type: "text", maxlength: 60, placeholder: "Name" });
  const who = agentMenu(game, "A person", seat.agent, { "aria-label": `Seat ${place + 1}` });
  const update = () => {
    seat.agent = who.value || undefined;
    seat.name = name.value.trim() || undefined;
    name.hidden = Boolean(seat.agent);
    summary.hidden = !seat.agent;
    summary.textContent = agentSummary(game, seat.agent) ?? "";
  };
  name.ariaLabel = `Name in seat ${place + 1}`;
  name.value = seat.name ?? "";
  who.onchange = name.oninput = update;
  update();
  return h(".field.for-seat", h("label", h("span", `Seat ${place + 1}`), who), name, summary);
}

function optionInput({ words, low, high }, value, usual, set) {
  if (typeof usual === "boolean") {
    const onchange = ({ target }) => set(target.checked);
    return h("input", { type: "checkbox", role: "switch", checked: value, onchange });
  }
  const onchange = ({ target }) => set(target.value);
  if (words.length) return select({ onchange }, words.map((word) => [word, word]), value);
  const type = typeof usual === "number" ? "number" : "text";
  return h("input", { type, value, min: low, max: high, step: "any", required: true, onchange });
}

function optionRow(option, defaults, chosen) {
  const { name, meaning } = option;
  const set = (value) => (chosen[name] = value);
  const input = optionInput(option, chosen[name] ?? defaults[name], defaults[name], set);
  return h(".field", h("label", inWords(name), input), h("small.dim", meaning));
}

class Form {
  #checks = 0;

  constructor(game) {
    this.game = game;
    this.players = select({}, game.players.map((count) => [count, count]));
    this.players.onchange = () => this.#seat(Number(this.players.value));
    [this.seats, this.options] = [h("div"), h("div")];
    this.problem = h("p.problem", { role: "alert" });
    this.progress = h("p.working", { role: "status", hidden: true }, SOLVING);
    this.submit = h("button.primary", "Start the game");
    const hint = h("small.dim", "People share this screen. With agents in every seat, you watch.");
    const reset = { type: "button", onclick: () => this.fill(usualRequest(game)) };
    this.element = h(
      "form",
      { onsubmit: (event) => this.#start(event), onchange: () => this.#check() },
      h("h3", "Who plays", h("button.link", reset, "Reset")),
      h(".field", h("label", "Players", this.players), hint),
      this.seats,
      game.options.length > 0 && h("h3", "Options"),
      this.options,
      h("footer", this.problem, this.progress, this.submit),
    );
  }

  fill(request) {
    this.request = request;
    this.players.value = request.seats.length;
    this.#seat(request.seats.length);
    this.#check();
  }

  #seat(count) {
    const { game, request } = this;
    request.seats = times(count, (place) => request.seats[place] ?? usualSeat(game, place));
    put(this.seats, request.seats.map((seat, place) => seatRow(game, seat, place)));
    put(this.options, game.options.map((each) => optionRow(each, game.defaults[count], request.options)));
  }

  /** Store the form's choices, and ask the server whether they are valid. */
  async #check() {
    const { game, request } = this;
    const check = ++this.#checks;
    remember(`form.${game.name}`, request);
    try {
      const unavailable = await unavailableAgents(game, { ...request.options, players: request.seats.length });
      if (check !== this.#checks) return;
      for (const menu of this.seats.querySelectorAll("select")) disableUnavailable(menu, unavailable);
      const { agent } = request.seats.find((seat) => unavailable.has(seat.agent)) ?? {};
      this.problem.textContent = agent ? `${agent} cannot play this game: ${unavailable.get(agent)}` : "";
    } catch (error) {
      if (check === this.#checks) this.problem.textContent = error.message;
    }
  }

  async #start(event) {
    event.preventDefault();
    try {
      await start(structuredClone(this.request), this.submit, () => (this.progress.hidden = false));
    } catch (error) {
      this.#checks += 1; // so that a pending validation does not clear this error
      this.progress.hidden = true;
      this.problem.textContent = error.message;
    }
  }
}

export function openNewGame(game) {
  const form = new Form(game);
  form.fill(lastRequest(game));
  openDialog(game.title, form.element);
}
