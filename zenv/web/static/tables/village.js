// The table of Village: the sixteen places, the zombie pile, and each seat's piles and Reserve.

import { art, h, inWords, times } from "../js/dom.js";
import { moveButton, nameTag } from "../js/parts.js";

export const beats = { draw: 0.7, store: 0.7, zombie: 0.9, attack: 2.2, replace: 1.2, detonate: 1.6, end: 0.6 };

const RANKS = ["A", ...times(9, (n) => String(n + 2)), "J", "Q", "K"];
const FREE_MOVE = /^(spend-on-village|spend-on-reserve|detonate|drop)-(\w+)$/;

const menuId = (rank) => `v-menu-${rank}`;

/** The legal moves that use a banked black, by its rank. */
function freeMoves({ moves }) {
  const of = (rank) => moves.filter((move) => move.match(FREE_MOVE)?.[2] === rank.toLowerCase());
  return new Map(RANKS.map((rank) => [rank, of(rank)]).filter(([, found]) => found.length));
}

const named = ({ colour, rank }) => `${colour} ${rank}`;

const face = (card, attributes = {}) =>
  h(
    `span.v-card.${card.colour}`,
    { role: "img", "aria-label": named(card), ...attributes },
    h("b", card.rank),
    art(card.colour === "red" ? "zombie" : "cure"),
  );

const back = (attributes = {}) =>
  h("span.v-card.back", { role: "img", "aria-label": "face down", ...attributes }, art("house"));

/** Room for a card. With a move that is legal now, it is a button too. */
function slot(move, scene, view, content, attributes = {}) {
  if (!view.moves.includes(move)) return h("span.v-slot", attributes, content);
  const words = label(move, scene, view);
  const playable = { "data-move": move, "aria-label": words, title: words };
  return h("button.piece.v-slot", { ...attributes, ...playable }, content);
}

const captioned = (caption, content) => h(".v-stack", content, h("span.eyebrow", caption));

function place(scene, view, { card, face_down }, number) {
  const before = view.step && view.before?.village[number];
  const removed = before?.card && !card;
  const cure = card?.colour === "red" && card.rank === scene.hand?.rank && "cure-village";
  return slot(cure, scene, view, [
    card && before?.face_down && back({ class: "turning", "--place": number, "aria-hidden": "true" }),
    card && face(card, { class: before?.face_down && "turned", "--place": number }),
    face_down && back({ "data-from": removed && "zombies" }),
    removed && face(before.card, { class: "leaving", "aria-hidden": "true" }),
  ]);
}

function middle(scene, view) {
  const kind = view.step?.kind;
  const drawnFrom = kind === "draw" && sourceOfHand(scene, view);
  const shown = { "data-from": kind === "zombie" && "zombies", class: kind === "zombie" && "turned" };
  const zombies = scene.zombies_left > 0 && back({ class: "zombies" });
  const hand = scene.hand && face(scene.hand, { "data-key": "hand", "data-from": drawnFrom });
  return h(
    ".v-middle",
    captioned(`Zombie pile · ${scene.zombies_left}`, h("span.v-slot", { "data-key": "zombies" }, zombies)),
    captioned("Last shown", h("span.v-slot", scene.last_zombie && face(scene.last_zombie, shown))),
    captioned("In hand", h("span.v-slot.v-hand", hand)),
  );
}

function sourceOfHand(scene, { step, before }) {
  const fromA = before?.seats[step.seat].cards_in_a > scene.seats[step.seat].cards_in_a;
  return `${fromA ? "a" : "b"}-${step.seat}`;
}

function unseen({ unseen }) {
  const row = ([colour, counts]) =>
    h(
      `tr.${colour}`,
      h("th", { scope: "row" }, inWords(colour)),
      RANKS.map((rank) => h("td", { class: !counts[rank] && "none" }, counts[rank])),
    );
  return h(
    "table.v-unseen",
    h("caption.eyebrow", "Cards not yet seen"),
    h("tr", h("td"), RANKS.map((rank) => h("th", { scope: "col" }, rank))),
    Object.entries(unseen).map(row),
  );
}

function reserve(scene, view, owner) {
  const seen = new Map();
  const held = (card) => {
    const kind = `${owner}-${named(card)}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    const stored = view.step?.kind === "store";
    return face(card, { "data-key": `${kind}-${seen.get(kind)}`, "data-from": stored && "hand" });
  };
  const space = (pile) => {
    const rank = pile?.cards[0].rank;
    const usable = owner === scene.actor && freeMoves(view).has(rank);
    const opens = { popovertarget: menuId(rank), "aria-label": `Use the pile of rank ${rank}` };
    return h(
      usable ? "button.piece.v-space" : ".v-space",
      usable ? { ...opens, class: scene.phase === "room" && "urgent" } : {},
      pile?.cards.map(held),
      pile?.bomb && h("span.v-bomb", { role: "img", "aria-label": "a bomb" }, art("bomb")),
    );
  };
  return h(".v-reserve", times(scene.spaces, (n) => space(scene.seats[owner].reserve[n])));
}

function seat(scene, view, { cards_in_a, cards_in_b, top_of_b, reserve: piles }, number) {
  const own = number === scene.actor;
  const pile = (letter, count, top) =>
    captioned(
      [h("b", letter.toUpperCase()), ` ${count}`],
      slot(own && `draw-${letter}`, scene, view, top, { "data-key": `${letter}-${number}` }),
    );
  const full = piles.length === scene.spaces;
  return h(
    "section.seat.v-seat",
    { class: own && scene.seats.length > 1 && "active" },
    h(
      "header",
      nameTag(number, view),
      h("span.eyebrow", { class: full && "full" }, `Reserve ${piles.length} of ${scene.spaces}`),
    ),
    pile("a", cards_in_a, cards_in_a > 0 && back()),
    pile("b", cards_in_b, top_of_b && face(top_of_b)),
    reserve(scene, view, number),
  );
}

function status({ village, attacked }) {
  const zombies = village.filter(({ card }) => card?.colour === "red").length;
  return attacked ? `Zombies in the Village: ${zombies}` : "The Village sleeps";
}

export function draw(scene, view) {
  const kind = view.step?.kind;
  const cry = { attack: "Attack!", detonate: "Boom!" }[kind];
  return h(
    ".village",
    { "data-step": kind, class: scene.seats.length > 1 && "company" },
    h(
      "section.v-green",
      h("p", status(scene)),
      h(".v-places", scene.village.map((each, number) => place(scene, view, each, number))),
      cry && h("strong.v-cry", cry),
    ),
    middle(scene, view),
    unseen(scene),
    h(".v-seats", scene.seats.map((each, number) => seat(scene, view, each, number))),
  );
}

export function label(move, scene, view) {
  const [, verb = move, rank] = move.match(FREE_MOVE) ?? move.match(/^(cure-teammate)-(\d)$/) ?? [];
  const shown = rank?.toUpperCase();
  const teammate = view.names[(scene.actor + Number(rank)) % view.names.length];
  const words = {
    "draw-a": "Draw from A",
    "draw-b": "Draw from B",
    "cure-village": "Cure in the Village",
    "cure-reserve": "Cure in the Reserve",
    "cure-teammate": `Cure for ${teammate}`,
    bank: "Bank it",
    discard: "Discard it",
    done: view.moves.some((other) => other.startsWith("detonate")) ? "Wait" : "End the turn",
    "spend-on-village": `Cure a red ${shown} in the Village`,
    "spend-on-reserve": `Cure a red ${shown} in the Reserve`,
    detonate: `Detonate ${shown}`,
    drop: `Drop a black ${shown}`,
  };
  return words[verb] ?? inWords(move);
}

const HOTKEYS = {
  "draw-a": "A", "draw-b": "B", "cure-village": "V", "cure-reserve": "R", bank: "K", discard: "D", done: "W",
};

export function ask(scene, view) {
  const button = (move) =>
    moveButton(move, [move.startsWith("detonate") && art("bomb"), label(move, scene, view)], {
      hotkey: HOTKEYS[move],
      class: move.startsWith("detonate") ? "v-detonate" : /^(draw|cure)/.test(move) && "primary",
    });
  const menu = ([rank, moves]) => [
    h("button", { popovertarget: menuId(rank), "aria-label": `Use a banked black ${rank}` }, rank),
    h(".v-menu", { id: menuId(rank), popover: true }, h("h3", `Your black ${rank}`), moves.map(button)),
  ];
  const upFront = (move) => !FREE_MOVE.test(move) || move.startsWith("detonate");
  const menus = [...freeMoves(view)].map(menu);
  return {
    prompt: `${scene.prompt}${scene.prompt.startsWith("Detonate") ? "?" : "."}`,
    buttons: [
      view.moves.filter(upFront).map(button),
      menus.length > 0 && h(".v-banked", h("span.eyebrow", "Use a banked black"), menus),
    ],
  };
}

export const verdict = (scene) => scene.prompt;

export const cover = () =>
  h(".v-cover", back(), face({ colour: "red", rank: "K" }), face({ colour: "black", rank: "K" }));
