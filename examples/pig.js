// Pig's table in the browser. zenv/ui/web/static/js/games.js says what a table exports.
//
// Pig has no `Drawing`, so its scene is the actor's view, and the actor's seat.

import { h, inWords } from "../js/dom.js";
import { moveButton, nameTag } from "../js/parts.js";

export const beats = {};

export const cover = () => h("strong.pig-stake", "20");

export const label = (move) => inWords(move);

function seat(scene, frame, number) {
  const seats = scene.needed.length;
  const needed = scene.needed[(number - scene.actor + seats) % seats]; // a view starts at the actor
  return h(
    ".pig-seat",
    { class: number === scene.actor && needed > 0 && "to-move" },
    nameTag(number, frame),
    h("b", needed > 0 ? `${needed} to go` : "won"),
  );
}

export const draw = (scene, frame) =>
  h(
    ".pig",
    h(".pig-seats", scene.needed.map((_, number) => seat(scene, frame, number))),
    h("p", h("strong.pig-stake", String(scene.at_stake)), "points at stake"),
  );

export const ask = (scene, frame) => ({
  prompt: scene.at_stake ? `Roll again, or bank ${scene.at_stake}?` : "Your turn.",
  buttons: frame.moves.map((move) => moveButton(move, label(move), { hotkey: move[0].toUpperCase() })),
});
