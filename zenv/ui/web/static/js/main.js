// Loads the artwork and the games, and shows the screen that the address names.

import { invitation } from "./challenge.js";
import { ignoreStrayClicks } from "./clicks.js";
import { notify, put } from "./dom.js";
import { loadGames } from "./games.js";
import { homeScreen } from "./home.js";
import { liveScreen } from "./live.js";
import { replayScreen } from "./replay.js";
import { noteOpened } from "./unfinished.js";

let visit = new AbortController();

async function loadArt() {
  const text = await (await fetch("static/art.svg")).text();
  document.body.append(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
}

async function screenFor(hash, signal) {
  const [, id] = hash.match(/^#\/game\/(\w+)$/) ?? [];
  const [, game, day] = hash.match(/^#\/daily\/([\w-]+)\/(\d{4}-\d\d-\d\d)$/) ?? [];
  const [, replay] = hash.match(/^#\/replay\/(\w+)$/) ?? [];
  if (id) {
    noteOpened(id);
    return liveScreen(`games/${id}`, signal);
  }
  if (day) return (await invitation(game, day)) ?? liveScreen(`daily/${game}/${day}`, signal, day);
  if (replay) return replayScreen(replay, signal);
  if (hash) history.replaceState(null, "", "#/");
  return homeScreen();
}

async function route() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  try {
    const { element, start } = await screenFor(location.hash, signal);
    if (signal.aborted) return;
    put(document.getElementById("screen"), element);
    scrollTo(0, 0);
    start?.();
  } catch (error) {
    if (signal.aborted) return;
    notify(error.message);
    location.replace("#/");
  }
}

try {
  await Promise.all([loadArt(), loadGames()]);
  ignoreStrayClicks();
  addEventListener("hashchange", route);
  route();
} catch (error) {
  notify(error.message);
}
