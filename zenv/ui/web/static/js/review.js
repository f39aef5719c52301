// "How did I play?": the review of one replay, in a dialog.

import { SOLVING } from "./agents.js";
import { postPatiently } from "./api.js";
import { h, openDialog, put, svg } from "./dom.js";
import { games } from "./games.js";

const LARGER_THAN_TOTAL =
  "One mistake can be larger than the total: other moves did better than the coach's, and each figure is an estimate.";

const reviews = new WeakMap();

const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const signed = (share) => `${share < 0 ? "−" : "+"}${percent(Math.abs(share))}`;
const cost = ({ loss }, exact) => `${exact ? "" : "≈"}${percent(loss, loss < 0.001 ? 2 : 1)}`;

function moveNames(game, { move, better_move, before }) {
  return [move, better_move].map((name) => game.table.label(name, before.table, before));
}

/** By move number, a caption for each mistake in the file's review, if it has been reviewed. */
export function mistakeCaptions(file) {
  const { game, seats = [], exact } = reviews.get(file) ?? {};
  const caption = (name) => (mistake) => {
    const [played, better] = moveNames(games.get(game), mistake);
    const text = `At move ${mistake.number}, ${name} chose “${played}”. “${better}” was better by ${cost(mistake, exact)}.`;
    return [mistake.number, text];
  };
  return Object.fromEntries(seats.flatMap(({ name, mistakes }) => mistakes.map(caption(name))));
}

/** `goTo(at)` shows the replay after so many moves. The dialog opens on `seat`. */
export async function showReview(game, file, goTo, seat = 0) {
  const body = h(".review", { "aria-live": "polite" }, h("p.working", "Going through the game…"));
  openDialog("How did I play?", body);
  const stillSolving = () => {
    if (body.textContent !== SOLVING) put(body, h("p.working", SOLVING));
    return body.isConnected;
  };
  const follow = (mistake) => (event) => {
    event.preventDefault();
    body.closest("dialog").close();
    goTo(mistake.number - 1);
  };
  const show = (review, chosen) => {
    const choose = (number) => () => {
      show(review, number);
      body.querySelector("[aria-pressed=true]").focus();
    };
    const tab = ({ name }, number) =>
      h("button", { onclick: choose(number), "aria-pressed": String(number === chosen) }, name);
    const own = review.seats[chosen];
    put(
      body,
      review.correction && h("p.dim", `${review.correction}.`),
      review.seats.length > 1 && h(".review-seats", review.seats.map(tab)),
      review.exact ? split(own) : estimate(own, review.coach),
      chart(own),
      h("h3", "Costliest mistakes"),
      mistakeList(game, own, review.exact, follow),
      own.mistakes.some(({ loss }) => loss > own.given_up.value + 1e-9) && h("p.dim", LARGER_THAN_TOTAL),
    );
  };
  try {
    const review = reviews.get(file) ?? (await postPatiently("review", file, stillSolving));
    if (!review) return;
    reviews.set(file, review);
    show(review, seat);
  } catch (error) {
    const retry = () => {
      body.closest("dialog").close();
      showReview(game, file, goTo, seat);
    };
    put(body, h("p.problem", error.message), h("button", { onclick: retry }, "Try again"));
  }
}

function split({ start, skill, luck, end, given_up }) {
  const figure = (name, text, line) => h("div", { class: line }, h("dt", name), h("dd", text));
  return [
    h(
      "dl.split",
      figure("Start", percent(start)),
      figure("Skill", signed(skill), "skill"),
      figure("Luck", signed(luck), "luck"),
      figure("End", percent(end, Number.isInteger(end) ? 0 : 1)),
    ),
    h(
      "p.dim",
      `Exact win chances. Next to perfect play, this seat gave up ${percent(given_up.value)}`,
      ` and the other ${percent(Math.abs(given_up.value + skill))}. Skill is the difference.`,
    ),
  ];
}

function estimate({ given_up: { value, ci_low, ci_high } }, coach) {
  const verdict =
    ci_low > 0 ? `These moves gave up about ${percent(value)} of win chance, next to those of ${coach}.`
    : ci_high < 0 ? `These moves gained about ${percent(-value)} of win chance over those of ${coach}.`
    : `These moves did about as well as those of ${coach}.`;
  return [
    h("p", verdict),
    h(
      "p.dim",
      `This is an estimate: ${coach} played on from each move, and from its own choice, many times.`,
      " This game is too large to solve exactly, so skill cannot be told from luck.",
    ),
  ];
}

/** The win-chance chart. Its SVG is stretched to fit, so labels and dots are HTML on top of it. */
function chart({ name, win_chances, without_luck, mistakes }) {
  const moves = Math.max(win_chances.length - 1, 1);
  const bySkill = without_luck ?? [];
  const [low, high] = [Math.min(0, ...bySkill), Math.max(1, ...bySkill)];
  const x = (at) => (100 * at) / moves;
  const y = (chance) => (100 * (high - chance)) / (high - low);
  const points = (chances) => chances.map((chance, at) => `${x(at)},${y(chance)}`);
  const place = (at, chance) => ({ "--x": `${x(at)}%`, "--y": `${y(chance)}%` });
  const label = `Win chance of ${name}, from ${percent(win_chances[0])} to ${percent(win_chances.at(-1))}`;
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
      mistakes.map(({ number }, rank) => h("b.rank", place(number - 1, win_chances[number - 1]), rank + 1)).reverse(),
    ),
    h(
      "figcaption.dim",
      h("span.chance", without_luck ? "Win chance" : "Estimated win chance"),
      without_luck && [h("span.skill", "Skill alone"), h("span.luck", "Luck")],
      h("small", `${win_chances.length - 1} moves`),
    ),
  );
}

function mistakeList(game, { mistakes }, exact, follow) {
  if (!mistakes.length) return h("p", exact ? "None: every move was as good as the best." : "None was found.");
  const row = (mistake, rank) => {
    const [played, better] = moveNames(game, mistake);
    const situation = game.table.situation?.(mistake.before.table);
    return h(
      "li",
      h(
        "a",
        { href: "#/replay", onclick: follow(mistake) },
        h("b.rank", rank + 1),
        h(
          "span",
          h("u", `Move ${mistake.number}: ${played}`),
          h("small.dim", situation && `${situation} `, `Better: ${better}`),
        ),
        h("span.cost", `${cost(mistake, exact)} lost`),
      ),
    );
  };
  return h("ol.mistakes", mistakes.map(row));
}
