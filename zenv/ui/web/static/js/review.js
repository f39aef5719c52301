// "How did I play?": the review of one replay, in a dialog.

import { SOLVING } from "./agents.js";
import { postPatiently } from "./api.js";
import { counted, h, inWords, openDialog, put, svg } from "./dom.js";

const WORKING = "Going through the game. This can take several seconds.";

/** By file, a map from each seat that has been asked for to its review. */
const reviews = new WeakMap();

const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const signed = (share) => `${share < 0 ? "−" : "+"}${percent(Math.abs(share))}`;
const cost = ({ loss }, exact) => `${exact ? "" : "≈"}${percent(loss, loss < 0.001 ? 2 : 1)}`;

function moveNames(game, { move, better_move, before }) {
  return [move, better_move].map((name) => game.table.label(name, before.table, before));
}

async function fetchReview(file, seat, stillSolving) {
  if (!reviews.has(file)) reviews.set(file, new Map());
  const known = reviews.get(file);
  const review = known.get(seat) ?? (await postPatiently(`review?seat=${seat}`, file, stillSolving));
  if (review) known.set(seat, review);
  return review;
}

/**
 * Each seat is reviewed when it is chosen, starting with `firstSeat` unless that is null.
 * `goTo(place)` shows a place in the replay; see replay.js.
 */
export function showReview(game, file, names, firstSeat, goTo) {
  const body = h(".review-body", { "aria-live": "polite" });
  const tabs = names.map((name, seat) => h("button", { onclick: () => choose(seat), "aria-pressed": "false" }, name));
  const privacy = game.private_hands && h("p.dim", "A player's review gives their hand away.");
  openDialog("How did I play?", h(".review", names.length > 1 && [h(".review-seats", tabs), privacy], body));

  let chosen = null;
  async function choose(seat) {
    chosen = seat;
    tabs.forEach((tab, number) => (tab.ariaPressed = number === seat));
    put(body, h("p.working", WORKING));
    const isWanted = () => chosen === seat && body.isConnected;
    const stillSolving = () => {
      if (isWanted() && body.textContent !== SOLVING) put(body, h("p.working", SOLVING));
      return isWanted();
    };
    const linkTo = (place) => ({
      href: location.hash,
      onclick: (event) => {
        event.preventDefault();
        body.closest("dialog").close();
        goTo({ ...place, seat });
      },
    });
    try {
      const review = await fetchReview(file, seat, stillSolving);
      if (review && isWanted()) put(body, findings(game, review, review.seats[seat], linkTo));
    } catch (error) {
      const retry = h("button", { onclick: () => choose(seat) }, "Try again");
      if (isWanted()) put(body, h("p.problem", error.message), retry);
    }
  }

  if (firstSeat === null) put(body, h("p", "Choose whose play to review."));
  else choose(firstSeat);
}

function findings(game, review, own, linkTo) {
  const { correction, dead_end, exact, method, chart_note } = review;
  return [
    correction && h("p.dim", `${correction}.`),
    h("p.summary", { "data-verdict": own.verdict }, own.summary),
    dead_end &&
      h(
        "p.dead-end",
        h(
          "span",
          h("a", linkTo({ at: dead_end.move }), `After move ${dead_end.move}`),
          ` the game could no longer be won. ${dead_end.reason}`,
        ),
      ),
    exact && split(own),
    own.win_chances && chart(own, review),
    h("h3", "Costliest mistakes"),
    mistakeList(game, own, exact, linkTo),
    h("p.dim", `${method} ${chart_note}`),
  ];
}

function split({ start, skill, luck, end }) {
  const figure = (name, text, line) => h("div", { class: line }, h("dt", name), h("dd", text));
  return h(
    "dl.split",
    figure("Start", percent(start)),
    figure("Skill", signed(skill), "skill"),
    figure("Luck", signed(luck), "luck"),
    figure("End", percent(end, Number.isInteger(end) ? 0 : 1)),
  );
}

/** The win-chance chart. Its SVG is stretched to fit, so labels and dots are HTML on top of it. */
function chart({ name, win_chances, without_luck, mistakes }, { measure, dead_end }) {
  const moves = Math.max(win_chances.length - 1, 1);
  const bySkill = without_luck ?? [];
  const [low, high] = [Math.min(0, ...bySkill), Math.max(1, ...bySkill)];
  const x = (at) => (100 * at) / moves;
  const y = (chance) => (100 * (high - chance)) / (high - low);
  const points = (chances) => chances.map((chance, at) => `${x(at)},${y(chance)}`);
  const place = (at, chance) => ({ "--x": `${x(at)}%`, "--y": `${y(chance)}%` });
  const label = `${inWords(measure)} of ${name}, from ${percent(win_chances[0])} to ${percent(win_chances.at(-1))}`;
  return h(
    "figure",
    h(
      ".chart",
      { role: "img", "aria-label": label },
      [0, 0.5, 1].map((chance) => h("span.level", place(0, chance), h("small", percent(chance, 0)))),
      svg(
        "svg",
        { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        without_luck && [
          svg("polygon.luck", { points: [...points(win_chances), ...points(bySkill).reverse()].join(" ") }),
          svg("polyline.skill", { points: points(bySkill).join(" ") }),
        ],
        svg("polyline.chance", { points: points(win_chances).join(" ") }),
      ),
      dead_end && h("b.rank.lost", { ...place(dead_end.move, 0), title: "No way left to win" }, "✕"),
      mistakes.map(({ number }, rank) => h("b.rank", place(number - 1, win_chances[number - 1]), rank + 1)).reverse(),
    ),
    h(
      "figcaption.dim",
      h("span.chance", without_luck ? inWords(measure) : `Estimated ${measure}`),
      without_luck && [h("span.skill", "Skill alone"), h("span.luck", "Luck")],
      h("small", counted(win_chances.length - 1, "move")),
    ),
  );
}

function mistakeList(game, { name, mistakes, verdict }, exact, linkTo) {
  if (!mistakes.length) return h("p", verdict === "same" ? "None." : "No single move was clearly a mistake.");
  const row = (mistake, rank) => {
    const [played, better] = moveNames(game, mistake);
    const { number } = mistake;
    const caption = `At move ${number}, ${name} chose “${played}”. “${better}” was better by ${cost(mistake, exact)}.`;
    const situation = game.table.situation?.(mistake.before.table);
    return h(
      "li",
      h(
        "a",
        linkTo({ at: number - 1, mistake: { number, caption } }),
        h("b.rank", rank + 1),
        h(
          "span",
          h("u", `Move ${number}: ${played}`),
          h("small.dim", situation && `${situation} `, `Better: ${better}`),
        ),
        h("span.cost", `${cost(mistake, exact)} lost`),
      ),
      mistake.note && h("blockquote.note", mistake.note),
    );
  };
  return h("ol.mistakes", mistakes.map(row));
}
