// The table of a game that has none of its own. Its scene is the text that a terminal shows.

import { art, h, inWords } from "./dom.js";
import { moveButton } from "./parts.js";

export const beats = {};

export const cover = () => art("grave");

export const draw = (text) => h("pre.plain-text", text);

export const label = (move) => inWords(move);

export const ask = (_, frame) => ({
  prompt: "Choose a move.",
  buttons: frame.moves.map((move) => moveButton(move, label(move))),
});
