// The table of Dice of the Undead: a ring for each seat, the hand, the supply and the cards.

import { art, counted, h, inWords, openDialog, svg, times } from "../js/dom.js";
import { moveButton, nameTag } from "../js/parts.js";

export const beats = {
  turn: 0.35, take: 0.6, roll: 1.05, place: 0.8, return: 0.35, round: 2.4, card: 2.6, brain: 2.2,
};

/** Places on a grid of three by three. */
const PIPS = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

const initial = (colour) => colour[0].toUpperCase();

function die({ colour, value, wild }, attributes = {}) {
  const name = [colour, value ?? "die", wild && "(wild)"].filter(Boolean).join(" ");
  const pip = (at) => svg("circle", { cx: 25 + 25 * (at % 3), cy: 27 + 23 * Math.floor(at / 3), r: 9 });
  return h(
    `span.die.ud-die.${colour}`,
    { role: "img", "aria-label": name, title: name, ...attributes },
    value && svg("svg", { viewBox: "0 0 100 100" }, PIPS[value].map(pip)),
    h("b", initial(colour)),
    wild && h("i", "wild"),
  );
}

/** Six arcs, each behind two spaces, and the cogwheel that carries their values. */
function backdrop({ spaces, cogwheel }, turning) {
  const segments = spaces.filter((_, place) => place % 2 === 0);
  const arc = ({ segment }, place) =>
    svg(`circle.ud-arc.${segment}`, {
      r: 39.5, pathLength: 360, transform: `rotate(${60 * place - 119.4})`,
    });
  const value = (space, place) => h("b.ud-around", { "--turn": place / 6 }, space.value);
  return [
    svg("svg.ud-arcs", { viewBox: "-50 -50 100 100", "aria-hidden": "true" }, segments.map(arc)),
    h(
      ".ud-cog",
      { class: [!cogwheel && "unset", turning && "turning"], "aria-hidden": "true" },
      art("cog"),
      art("zombie"),
      cogwheel && segments.map(value),
    ),
  ];
}

const spaceName = ({ colour, value }, place) => `Space ${place} (${colour} ${value ?? "die"})`;

function space(now, place, before, move, isSource) {
  const arrives = now.filled && before && !before.filled;
  const leaves = before?.filled && !now.filled;
  const state = now.filled ? "filled" : now.open ? "open" : "empty";
  const name = `${spaceName(now, place)}, ${state}`;
  return h(
    `${move ? "button" : "span"}.piece.ud-space.ud-around.${now.colour}.${state}`,
    {
      "--turn": (place - 0.5) / 12,
      "data-move": move,
      "aria-label": name,
      role: !move && "img",
      title: name,
    },
    now.filled
      ? die(now, { "data-from": arrives && isSource, class: arrives && "arrived" })
      : h("span.ud-hole", initial(now.colour), now.value),
    leaves && die(before, { class: "leaving" }),
  );
}

function ring(board, before, answers, step) {
  const source = step?.kind === "gain" ? "supply" : "hand";
  const moveFor = (place) => answers.find((answer) => answer.space === place)?.name;
  const turning = before && board.cogwheel && before.cogwheel !== board.cogwheel;
  return h(
    ".ud-ring",
    backdrop(board, turning),
    board.spaces.map((_, n) => h("small.ud-around", { "--turn": (n - 0.5) / 12, "aria-hidden": "true" }, n)),
    board.spaces.map((now, n) => space(now, n, before?.spaces[n], moveFor(n), source)),
  );
}

function seat(scene, frame, place) {
  const board = scene.boards[place];
  const asked = frame.moves.length > 0 && scene.question?.board === place;
  const traded = ["swap", "rotate"].includes(frame.step?.kind);
  const before = frame.step && !traded ? frame.before?.boards[place] : null;
  const filled = board.spaces.filter((each) => each.filled).length;
  const crowned = frame.step?.kind === "brain" && frame.step.seat === place;
  return h(
    "section.seat.ud-seat",
    {
      class: [(place === scene.turn || scene.winners.includes(place)) && "active", traded && "traded"],
      "data-subject": place === (scene.question?.board ?? frame.step?.seat ?? scene.actor),
    },
    h(
      "header",
      nameTag(place, frame),
      h(
        "span.ud-brains",
        { role: "img", "aria-label": `${board.brains} of ${counted(scene.goal, "brain")}` },
        times(scene.goal, (n) => h("span", { class: n < board.brains && "won" }, art("brain"))),
      ),
    ),
    h(".ud-place", ring(board, before, asked ? scene.question.answers : [], frame.step)),
    h("small", `${filled}/${board.spaces.length}`),
    (crowned || scene.winners.includes(place)) && h(".ud-prize", art("brain")),
  );
}

function showDeck(title, { cards }) {
  const row = ({ name, description, unseen, copies }) =>
    h("tr", h("th", h("strong", name), h("p.dim", description)), h("td", `${unseen} of ${copies} left`));
  openDialog(title, h("table.results.ud-deck", cards.map(row)));
}

function card(colour, deck, fresh) {
  if (!deck.cards.length) return h("div");
  const title = `${inWords(colour)} cards`;
  const left = deck.cards.reduce((sum, { unseen }) => sum + unseen, 0);
  const { name, description } = deck.face_up ?? { name: title, description: `${left} to draw from` };
  return h(
    `button.ud-card.${colour}`,
    {
      class: [!deck.face_up && "back", fresh && "fresh"],
      title: `See all ${title.toLowerCase()}`,
      onclick: () => showDeck(title, deck),
    },
    art(colour === "green" ? "moon" : "bolt"),
    h("strong", name),
    h("span", description),
  );
}

function hand(scene, frame) {
  const kind = frame.step?.kind;
  const held = (each, place) =>
    die(each, {
      class: [kind === "roll" && "rolling", place === scene.question?.die && "asked"],
      "data-from": kind === "take" && "supply",
    });
  const stock = ([colour, count]) => h("span", die({ colour }), count);
  return h(
    ".ud-middle",
    h("p.eyebrow", `Round ${scene.round} · ${counted(scene.rolls_left, "roll")} left`),
    h(".ud-hand", { "data-key": "hand" }, times(3, (n) => h("div", scene.hand[n] && held(scene.hand[n], n)))),
    h(".ud-supply", { "data-key": "supply" }, h("span.eyebrow", "Supply"), Object.entries(scene.supply).map(stock)),
  );
}

export const draw = (scene, frame) =>
  h(
    ".undead-dice",
    { "data-seats": scene.boards.length },
    h(".ud-seats", { "data-scrolls": true }, scene.boards.map((_, place) => seat(scene, frame, place))),
    card("green", scene.green, frame.step?.kind === "round"),
    hand(scene, frame),
    card("red", scene.red, frame.step?.kind === "card"),
  );

export function label(move, { question, boards }, frame) {
  const { label, seat, space } = question.answers.find(({ name }) => name === move);
  if (space !== null) return spaceName(boards[question.board].spaces[space], space);
  if (seat !== null) return frame.names[seat];
  return move === "draw" ? "Draw a red card" : label;
}

export const situation = ({ question }) => `Asked: “${question.prompt}”`;

/** Why some choices of three dice are not on offer. */
function shortage({ question, supply }) {
  const scarce = Object.entries(supply).filter(([, count]) => count < 3);
  if (question.kind !== "dice" || !scarce.length) return "";
  return ` The supply is short of ${scarce.map(([colour]) => colour).join(" and ")}.`;
}

export function ask(scene, frame) {
  const { prompt, answers, board } = scene.question;
  const button = ({ name, dice, space }, place) => {
    const words = label(name, scene, frame);
    const pictured = { class: "ud-choice", "aria-label": words, title: words };
    if (dice) return moveButton(name, dice.map((colour) => die({ colour })), pictured);
    if (space === null) return moveButton(name, words, { hotkey: String(place + 1) });
    return moveButton(name, [die(scene.boards[board].spaces[space]), h("small", `#${space}`)], pictured);
  };
  return { prompt: prompt + shortage(scene), buttons: answers.map(button) };
}

export function cover() {
  const colours = ["red", "yellow", "blue"];
  const segments = ["red", "orange", "yellow", "green", "blue", "purple"];
  const spaces = times(12, (place) => ({
    colour: colours[Math.floor(((place + 1) % 12) / 4)],
    segment: segments[place >> 1],
    value: 1 + (((place >> 1) + 3) % 6),
    filled: place < 4 || place > 8,
  }));
  return h(".ud-cover", ring({ spaces, cogwheel: 4 }, null, [], null));
}
