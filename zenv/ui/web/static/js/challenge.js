// Today's Challenge: beginning it, the streak, the history, and how the bots did.

import { get, post } from "./api.js";
import { art, counted, h, notify, openDialog, put } from "./dom.js";
import { games } from "./games.js";
import { logo, rulesButton } from "./parts.js";

async function beginChallenge(game) {
  try {
    const { day } = await post(`daily/${game.name}`);
    const hash = `#/daily/${game.name}/${day}`;
    if (location.hash === hash) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.hash = hash;
  } catch (error) {
    notify(error.message);
  }
}

export const challengeButton = (game) =>
  h("button.primary", { onclick: () => beginChallenge(game) }, "Today's Challenge");

/** The screen for a link to a challenge that the visitor has not begun; null if they have. */
export async function invitation(name, day) {
  const { today, day_to_play, history } = await get(`daily/${name}`);
  if (history.some((attempt) => attempt.day === day)) return null;
  const game = games.get(name);
  const isToday = day === today;
  const begin = h("button.primary", { onclick: () => beginChallenge(game) }, "Begin the challenge");
  document.title = `${game.title} · zenv`;
  const element = h(
    ".invitation",
    h("header.bar", logo()),
    h(
      "article.box",
      { "data-game": name },
      h(".cover", { "aria-hidden": "true" }, game.table.cover()),
      h("h2", game.title),
      h("p.eyebrow", `Challenge of ${day}`),
      h(
        "p.summary",
        isToday
          ? "Everybody gets the same deal today. You have one attempt, with no coach."
          : `That challenge ${day < today ? "is over" : "has not opened yet"}. Today is ${today} here.`,
        day_to_play !== today && " You have yesterday's to finish first.",
      ),
      h(".start", isToday ? begin : challengeButton(game)),
      h("footer", h("a.button.quiet", { href: "#/" }, "All games"), rulesButton(game)),
    ),
  );
  return { element };
}

const mark = ({ ending, won }) => (won ? "✓" : ending === "draw" ? "=" : "✕");

const outcome = (result) => (result.ending ? `${mark(result)} ${result.text}` : result.text);

const resultRow = (heading, result) =>
  h(
    "tr",
    { class: result.won && "won" },
    h("th", { scope: "row" }, heading),
    h("td", outcome(result)),
    h("td.dim", counted(result.moves, "move")),
  );

const historyTable = (game, attempts) =>
  h(
    "table.results",
    attempts.map((attempt) =>
      resultRow(h("a", { href: `#/daily/${game.name}/${attempt.day}` }, attempt.day), attempt),
    ),
  );

const streaks = ({ streak, best_streak, history }) =>
  h(
    "dl.streaks",
    h("div", h("dt", "Streak"), h("dd", art("flame"), streak)),
    h("div", h("dt", "Best streak"), h("dd", best_streak)),
    h("div", h("dt", "Played"), h("dd", history.filter(({ ending }) => ending).length)),
  );

const showHistory = (game, standing) =>
  openDialog("Your challenges", streaks(standing), historyTable(game, standing.history));

/** The home page's line about today's attempt. It is empty until the server has answered. */
export function challengeStatus(game) {
  const line = h("p.status");
  const show = (standing) => {
    const attempt = standing.history.find(({ day }) => day === standing.day_to_play);
    const day = standing.day_to_play === standing.today ? "Today" : "Yesterday";
    const onclick = () => showHistory(game, standing);
    put(
      line,
      h("span", art("flame"), `Streak ${standing.streak}`),
      h("span", attempt ? `${day}: ${outcome(attempt)}` : "One attempt a day"),
      standing.history.length > 0 && h("button.link", { onclick }, "History"),
    );
  };
  get(`daily/${game.name}`).then(show, (error) => put(line, error.message));
  return line;
}

function rivalRow(game, day, name) {
  const row = h("tr", h("th", { scope: "row" }, name), h("td.dim", "Playing…"));
  get(`daily/${game.name}/${day}/rivals/${encodeURIComponent(name)}`).then(
    (result) => row.replaceWith(resultRow(name, result)),
    (error) => put(row.lastChild, h("span", { title: error.message }, "Could not play")),
  );
  return row;
}

/** The panel beside a finished attempt. */
export function challengeResult(game, day) {
  const panel = h("section.panel.challenge");
  const show = (standing) => {
    const done = standing.history.some(({ day, ending }) => day === standing.today && ending);
    const yours = standing.history.find((attempt) => attempt.day === day);
    put(
      panel,
      streaks(standing),
      done ? h("p.dim", "Come back tomorrow for a new deal.") : challengeButton(game),
      h("h2", "On this deal"),
      h(
        "table.results",
        resultRow("You", yours),
        game.agents.map(({ name }) => rivalRow(game, day, name)),
      ),
      h("h2", "History", h("button.link", { onclick: () => showHistory(game, standing) }, "All")),
      historyTable(game, standing.history.slice(0, 5)),
    );
    panel.firstChild.scrollIntoView({ block: "nearest" });
  };
  get(`daily/${game.name}`).then(show, (error) => put(panel, error.message));
  return panel;
}
