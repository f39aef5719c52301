// The table of Village: the sixteen places, the zombie pile, and each seat's piles and Reserve.

import { art, dialog, h, inWords, openDialog, times } from "../js/dom.js";
import { moveButton, nameTag } from "../js/parts.js";

export const beats = { draw: 0.7, store: 0.7, zombie: 0.9, attack: 2.2, replace: 1.2, detonate: 1.6, end: 0.6 };

const RANKS = ["A", ...times(9, (n) => String(n + 2)), "J", "Q", "K"];
const FREE_MOVE = /^(spend-on-village|spend-on-reserve|detonate|drop)-(\w+)$/;

const menuId = (rank) => `v-menu-${rank}`;

const cures = (move) => move.startsWith("spend");

const detonates = (move) => move.startsWith("detonate");

/** Attributes for a button that opens the menu of a banked black, given its moves. */
const opensMenu = (rank, moves) => ({
  "aria-haspopup": "dialog",
  "aria-label": `Use a banked black ${rank}${moves.some(cures) ? ", which can cure" : ""}`,
  "data-cures": moves.some(cures),
  onclick: () => document.getElementById(menuId(rank)).showModal(),
});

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
function slot(move, scene, frame, content, attributes = {}) {
  if (!frame.moves.includes(move)) return h("span.v-slot", attributes, content);
  const words = label(move, scene, frame);
  const playable = { "data-move": move, "aria-label": words, title: words };
  return h("button.piece.v-slot", { ...attributes, ...playable }, content);
}

const captioned = (caption, content) => h(".v-stack", content, h("span.eyebrow", caption));

function place(scene, frame, { card, face_down }, number) {
  const before = frame.step && frame.before?.village[number];
  const removed = before?.card && !card;
  const cure = number === scene.curable && "cure-village";
  return slot(cure, scene, frame, [
    card && before?.face_down && back({ class: "turning", "--place": number, "aria-hidden": "true" }),
    card && face(card, { class: before?.face_down && "turned", "--place": number }),
    face_down && back({ "data-from": removed && "zombies" }),
    removed && face(before.card, { class: "leaving", "aria-hidden": "true" }),
  ]);
}

function middle(scene, frame) {
  const kind = frame.step?.kind;
  const drawnFrom = kind === "draw" && sourceOfHand(scene, frame);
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

function reserve(scene, frame, owner) {
  const seen = new Map();
  const held = (card) => {
    const kind = `${owner}-${named(card)}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    const stored = frame.step?.kind === "store";
    return face(card, { "data-key": `${kind}-${seen.get(kind)}`, "data-from": stored && "hand" });
  };
  const space = (pile) => {
    const rank = pile?.cards[0].rank;
    const holdsBlack = pile?.cards.some(({ colour }) => colour === "black");
    const moves = owner === scene.actor && holdsBlack && freeMoves(frame).get(rank);
    return h(
      moves ? "button.piece.v-space" : ".v-space",
      moves ? { ...opensMenu(rank, moves), class: scene.phase === "room" && "urgent" } : {},
      pile?.cards.map(held),
      pile?.bomb && h("span.v-bomb", { role: "img", "aria-label": "a bomb" }, art("bomb")),
    );
  };
  return h(".v-reserve", times(scene.spaces, (n) => space(scene.seats[owner].reserve[n])));
}

function seat(scene, frame, { cards_in_a, cards_in_b, top_of_b, reserve: piles }, number) {
  const own = number === scene.actor;
  const pile = (letter, count, top) =>
    captioned(
      [h("b", letter.toUpperCase()), ` ${count}`],
      slot(own && `draw-${letter}`, scene, frame, top, { "data-key": `${letter}-${number}` }),
    );
  const full = piles.length === scene.spaces;
  return h(
    "section.seat.v-seat",
    { class: own && scene.seats.length > 1 && "active", "data-subject": own },
    h(
      "header",
      nameTag(number, frame),
      h("span.eyebrow", { class: full && "full" }, h("span.v-word", "Reserve "), `${piles.length} of ${scene.spaces}`),
    ),
    pile("a", cards_in_a, cards_in_a > 0 && back()),
    pile("b", cards_in_b, top_of_b && face(top_of_b)),
    reserve(scene, frame, number),
  );
}

function status({ village, attacked }) {
  const zombies = village.filter(({ card }) => card?.colour === "red").length;
  return attacked ? `Zombies in the Village: ${zombies}` : "The Village sleeps";
}

export function draw(scene, frame) {
  const kind = frame.step?.kind;
  const cry = { attack: "Attack!", detonate: "Boom!" }[kind];
  return h(
    ".village",
    {
      "data-step": kind,
      class: [scene.seats.length > 1 && "company", scene.seats.length > 1 && scene.spaces <= 4 && "abreast"],
      "--spaces": scene.spaces,
    },
    h(
      "section.v-green",
      h("p", status(scene)),
      h(".v-places", scene.village.map((each, number) => place(scene, frame, each, number))),
      cry && h("strong.v-cry", cry),
    ),
    middle(scene, frame),
    h(
      ".v-side",
      { "data-scrolls": true },
      h(".v-seats", scene.seats.map((each, number) => seat(scene, frame, each, number))),
      unseen(scene),
    ),
  );
}

export function label(move, scene, frame) {
  const [, verb = move, rank] = move.match(FREE_MOVE) ?? move.match(/^(cure-teammate)-(\d)$/) ?? [];
  const shown = rank?.toUpperCase();
  const teammate = frame.names[(scene.actor + Number(rank)) % frame.names.length];
  const words = {
    "draw-a": "Draw from A",
    "draw-b": "Draw from B",
    "cure-village": "Cure in the Village",
    "cure-reserve": "Cure in the Reserve",
    "cure-teammate": `Cure for ${teammate}`,
    bank: "Bank it",
    discard: "Discard it",
    done: scene.prompt.endsWith("wait") ? "Wait" : "End the turn",
    "spend-on-village": `Cure a red ${shown} in the Village`,
    "spend-on-reserve": `Cure a red ${shown} in the Reserve`,
    detonate: `Detonate ${shown}`,
    drop: `Drop a black ${shown}`,
  };
  return words[verb] ?? inWords(move);
}

/** For a review's row: the card in hand, which a free action is not played with. */
export function situation({ hand, phase }) {
  if (!hand) return null;
  return phase === "room" ? `To make room for the ${named(hand)}.` : `The ${named(hand)} was in hand.`;
}

const HOTKEYS = {
  "draw-a": "A", "draw-b": "B", "cure-village": "V", "cure-reserve": "R", bank: "K", discard: "D", done: "W",
  "cure-teammate-1": "1", "cure-teammate-2": "2", "cure-teammate-3": "3",
};
const BOMB_KEYS = "XYZCEFGHIJLMN";
const MENU_KEYS = { "spend-on-village": "V", "spend-on-reserve": "R", detonate: "X", drop: "D" };

function waysToMakeRoom(moves) {
  const ways = { detonate: "detonate a bomb", spend: "spend a banked black", drop: "drop a banked black" };
  const isOpen = ([verb]) => moves.some((move) => move.startsWith(verb));
  return Object.entries(ways).filter(isOpen).map(([, words]) => words).join(", or ");
}

export function ask(scene, frame) {
  const button = (move, hotkey) =>
    moveButton(move, [detonates(move) && art("bomb"), label(move, scene, frame)], {
      hotkey,
      class: detonates(move) ? "v-detonate" : /^(draw|cure|spend)/.test(move) && "primary",
    });
  const menu = ([rank, moves]) => {
    const cancel = h("button", { onclick: () => sheet.close() }, "Cancel");
    const choices = moves.map((move) => button(move, MENU_KEYS[move.match(FREE_MOVE)[1]]));
    const sheet = dialog(`Your black ${rank}`, choices, cancel);
    Object.assign(sheet, { id: menuId(rank), className: "v-menu" });
    return [h("button", opensMenu(rank, moves), rank, moves.some(cures) && art("cure")), sheet];
  };
  const bombs = frame.moves.filter(detonates);
  const isUpFront = (move) => !FREE_MOVE.test(move) || detonates(move) || frame.final_moves[move] === "wins";
  const upFront = frame.moves.filter(isUpFront).sort((a, b) => (a === "done") - (b === "done"));
  const menus = [...freeMoves(frame)].map(menu);
  const ways = scene.phase === "room" ? `: ${waysToMakeRoom(frame.moves)}` : "";
  return {
    prompt: `${scene.prompt}${ways}${scene.prompt.endsWith("wait") ? "?" : "."} ${scene.remark}`.trim(),
    buttons: [
      upFront.map((move) => button(move, HOTKEYS[move] ?? BOMB_KEYS[bombs.indexOf(move)])),
      matchMedia("(width < 600px), (height < 480px)").matches &&
        h("button.quiet.tab.v-count", { onclick: () => openDialog("Count the cards", unseen(scene)) }, "Unseen cards"),
      menus.length > 0 && h(".v-banked", h("span.eyebrow", "Banked blacks"), menus),
    ],
  };
}

export const cover = () =>
  h(".v-cover", back(), face({ colour: "red", rank: "K" }), face({ colour: "black", rank: "K" }));
