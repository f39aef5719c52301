// Pieces that several screens and tables share.

import { art, h, openDialog } from "./dom.js";

export const moveButton = (move, content, attributes = {}) =>
  h(
    "button.move",
    { "data-move": move, "aria-keyshortcuts": attributes.hotkey, ...attributes, hotkey: null },
    content,
    attributes.hotkey && h("kbd", { "aria-hidden": "true" }, attributes.hotkey),
  );

const EFFECTS = {
  wins: "wins the game",
  shares: "shares the win",
  draws: "draws the game",
  loses: "loses the game",
  ends: "ends the game",
};

/** Label the buttons of moves that end the game, and remove the shortcuts of any that don't win. */
export function markFinalMoves(root, finalMoves) {
  for (const button of root.querySelectorAll("[data-move]")) {
    const effect = finalMoves[button.dataset.move];
    if (!effect) continue;
    const isPiece = button.matches(".piece");
    button.dataset.final = effect;
    button.classList.remove("primary");
    if (button.ariaLabel) button.title = button.ariaLabel += `: ${EFFECTS[effect]}`;
    if (!isPiece) button.append(h("small.final", EFFECTS[effect]));
    if (effect === "wins") continue;
    button.removeAttribute("aria-keyshortcuts");
    button.querySelector("kbd")?.remove();
    if (isPiece) delete button.dataset.move;
  }
}

export const nameTag = (seat, frame) =>
  h(
    "span.name-tag",
    frame.agents && art(frame.agents[seat] ? "robot" : "person"),
    h("span", { title: frame.names[seat] }, frame.names[seat]),
  );

export const logo = () =>
  h("a.logo", { href: "#/", "aria-label": "zenv: all games" }, art("zombie"), h("span.optional", "zenv"));

const withBold = (text) => text.split("**").map((part, n) => (n % 2 ? h("strong", part) : part));

function block(text) {
  if (text.startsWith("## ")) return h("h3", text.slice(3));
  if (!text.startsWith("- ")) return h("p", withBold(text));
  return h("ul", text.split("\n").map((line) => h("li", withBold(line.slice(2)))));
}

const ruleBlocks = (game) => game.rules.trim().split(/\n\s*\n/).map(block);

const showRules = (game) => openDialog(`How to play ${game.title}`, h(".rules", ruleBlocks(game)));

/** For a newcomer: the first paragraph of the rules, which gives the aim. */
export const aimPanel = (game) =>
  h(
    "section.panel.aim",
    h("h2", "New here?", h("button.link", { onclick: () => showRules(game) }, "All the rules")),
    ruleBlocks(game)[0],
  );

/** The game's aim as a banner above the table, for screens too narrow for the side panels. */
export const aimBanner = (game) => h(".aim-banner", ruleBlocks(game)[0]);

export const rulesButton = (game) =>
  h("button.quiet", { onclick: () => showRules(game) }, art("book"), h("span.optional", "Rules"));
