// Menus of agents, for the seats and for the coach.

import { post } from "./api.js";
import { select } from "./dom.js";

export const SOLVING = "Working out perfect play for these options. This is done once, and can take minutes.";

/** A menu of a game's agents. `blank` is the label of the first entry, which selects none. */
export const agentMenu = (game, blank, chosen, attributes = {}) =>
  select(attributes, [["", blank], ...game.agents.map(({ name }) => [name, name])], chosen ?? "");

export const agentSummary = (game, name) => game.agents.find((each) => each.name === name)?.summary;

/** Maps the name of each agent that cannot play with these options to the reason. */
export async function unavailableAgents(game, options) {
  const { unavailable } = await post("agents", { game: game.name, options });
  return new Map(Object.entries(unavailable));
}

export function disableUnavailable(menu, unavailable) {
  for (const option of [...menu.options].slice(1)) {
    const reason = unavailable.get(option.value);
    option.disabled = Boolean(reason);
    option.text = reason ? `${option.value} (${reason})` : option.value;
  }
}
