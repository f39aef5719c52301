// Loads the artwork and the games, and shows the screen that the address names.

import { notify, put } from "./dom.js";
import { loadGames } from "./games.js";
import { homeScreen } from "./home.js";
import { liveScreen } from "./live.js";
import { replayScreen } from "./replay.js";

let visit = new AbortController();

async function loadArt() {
  const text = await (await fetch("static/art.svg")).text();
  document.body.append(new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
}

function screenFor(hash, signal) {
  const [, kind, name, day] = hash.match(/^#\/(\w+)\/?([\w-]*)\/?([\d-]*)$/) ?? [];
  if (kind === "game") return liveScreen(`games/${name}`, signal);
  if (kind === "daily") return liveScreen(`daily/${name}/${day}`, signal, day);
  return kind === "replay" ? replayScreen(signal) : homeScreen();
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
    notify(error.message);
    if (!signal.aborted) location.replace("#/");
  }
}

try {
  await Promise.all([loadArt(), loadGames()]);
  addEventListener("hashchange", route);
  route();
} catch (error) {
  notify(error.message);
}
