// The table of Zombie Dice: scores, the cup, the tray, and the dice set aside.

import { art, counted, h, inWords, times } from "../js/dom.js";
import { moveButton, nameTag } from "../js/parts.js";

export const beats = { turn: 0.6, roll: 1.45, bust: 1.6, bank: 1.1, refill: 1.8 };

const SHOTGUN_SLOTS = 3;

function die({ colour, face }, attributes = {}) {
  const name = face ? `${colour} ${face}` : `${colour} die`;
  return h(
    `.die.zd-die.${colour}`,
    { role: "img", "aria-label": name, title: name, ...attributes },
    face && art(face),
    h("b", colour[0].toUpperCase()),
  );
}

/** Dice with keys such as `brain-green-0`, by which each is followed from step to step. */
function keyed(colours, face) {
  const earlier = (colour, place) => colours.slice(0, place).filter((c) => c === colour).length;
  return colours.map((colour, n) => ({ colour, face, key: `${face}-${colour}-${earlier(colour, n)}` }));
}

/** A roll lands in the tray. After that step, all but its footprints move to the shelves. */
function sortOut(scene, rolling) {
  const aside = {
    brain: keyed(scene.brains, "brain"),
    footprint: keyed(scene.footprints, "footprint"),
    shotgun: keyed(scene.shotguns, "shotgun"),
  };
  const pickUp = ({ colour, face }) => {
    if (!rolling && face !== "footprint") return null;
    return aside[face].splice(aside[face].findLastIndex((d) => d.colour === colour), 1)[0];
  };
  return { tray: scene.rolled.map(pickUp), ...aside };
}

function seat(scene, frame, place) {
  const score = scene.scores[place];
  const isActor = place === scene.actor;
  const banked = frame.step?.kind === "bank" && isActor;
  const atStake = isActor && !banked && frame.step?.kind !== "bust" ? scene.turn_brains : 0;
  return h(
    ".seat.zd-seat",
    {
      class: [(isActor || scene.winners.includes(place)) && "active", scene.out[place] && "out"],
      "--banked": score / scene.goal,
      "--at-stake": (score + atStake) / scene.goal,
    },
    nameTag(place, frame),
    h(
      "span.zd-score",
      scene.out[place] && scene.actor !== null && h("small", "out"),
      h("b", { class: banked && "fresh" }, score),
      atStake > 0 ? h("small", `+${atStake}`) : art("brain"),
    ),
    h(".zd-track"),
  );
}

function tray(scene, frame, dice) {
  const rolling = frame.step?.kind === "roll";
  const held = frame.before?.footprints.length ?? 0;
  const landed = (each, place) =>
    die(each, {
      class: rolling && "rolling",
      "data-key": each.key,
      "data-from": rolling && place >= held && "cup",
    });
  const trace = (place) =>
    scene.rolled[place] && die(scene.rolled[place], { class: "trace", "aria-hidden": "true" });
  const stamps = {
    bust: "Shotgunned!",
    bank: `+${counted(scene.turn_brains, "brain")}`,
  };
  const winner = scene.winners.length > 0 && `${frame.names[scene.winners[0]]} wins`;
  const stamp = stamps[frame.step?.kind] ?? winner;
  return h(
    ".zd-tray",
    times(3, (place) => h(".zd-spot", dice[place] ? landed(dice[place], place) : trace(place))),
    h("p.eyebrow", rolling ? "Rolled" : "Last roll: only footprints stay"),
    stamp && h("strong.zd-stamp", { class: frame.step?.kind }, stamp),
  );
}

const shelf = (face, title, dice, slots) =>
  h(
    `.zd-shelf.${face}`,
    { "data-subject": true },
    h("p.eyebrow", title),
    h(
      ".zd-row",
      dice.map((each) => die(each, { "data-key": each.key })),
      times(Math.max(slots - dice.length, 0), () => h(".zd-slot", art(face))),
    ),
  );

export function draw(scene, frame) {
  const kind = frame.step?.kind;
  const dice = sortOut(scene, kind === "roll");
  return h(
    ".zombie-dice",
    { "data-step": kind },
    h(".zd-seats", { class: scene.scores.length > 4 && "crowded" }, scene.scores.map((_, place) => seat(scene, frame, place))),
    h("p.zd-banner", scene.actor === null ? "Game over" : scene.aim),
    h(
      ".zd-cup",
      h("div", { "data-key": "cup" }, art("cup")),
      h("p.eyebrow", `${scene.cup.length} in the cup`),
      h(".zd-row", scene.cup.map((colour) => die({ colour }))),
    ),
    tray(scene, frame, dice.tray),
    shelf("brain", `Brains this turn: ${scene.turn_brains}`, dice.brain, 1),
    shelf("shotgun", `Shotguns: ${scene.shotguns.length}`, dice.shotgun, SHOTGUN_SLOTS),
  );
}

export const label = (move) => inWords(move);

export const situation = ({ turn_brains, shotguns }) =>
  `${counted(turn_brains, "brain")} at stake, with ${counted(shotguns.length, "shotgun")}.`;

export const ask = ({ turn_brains, shotguns }) => ({
  prompt: situation({ turn_brains, shotguns }),
  buttons: [
    moveButton("roll", "Roll again", { class: "primary", hotkey: "R" }),
    moveButton("stop", turn_brains ? `Stop and bank ${turn_brains}` : "Stop", { hotkey: "S" }),
  ],
});

export const cover = () =>
  h(
    ".zd-cover",
    die({ colour: "yellow", face: "footprint" }),
    die({ colour: "green", face: "brain" }),
    die({ colour: "red", face: "shotgun" }),
  );
