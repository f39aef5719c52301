// The replays that this tab has opened. Each has an address of its own, so Back and a reload find it.

import { tabMemory } from "./settings.js";

const MOST_KEPT = 8;

const files = new Map();

/** Keep a file, and return its id. */
export async function keepReplay(file) {
  const id = Math.random().toString(36).slice(2);
  const ids = [id, ...tabMemory.recall("replays", [])];
  for (const old of ids.splice(MOST_KEPT)) {
    tabMemory.forget(`replay.${old}.file`);
    tabMemory.forget(`replay.${old}.place`);
  }
  files.set(id, file);
  tabMemory.remember("replays", ids);
  const bytes = new Uint8Array(await file.arrayBuffer());
  tabMemory.remember(`replay.${id}.file`, Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return id;
}

/** The file with this id, or undefined if it is no longer kept. */
export function findReplay(id) {
  const stored = !files.has(id) && tabMemory.recall(`replay.${id}.file`);
  if (stored) files.set(id, new Blob([Uint8Array.from(stored, (letter) => letter.charCodeAt(0))]));
  return files.get(id);
}

const places = new Map();

export const placeIn = (id) => places.get(id) ?? tabMemory.recall(`replay.${id}.place`, {});

export function keepPlace(id, place) {
  places.set(id, place);
  tabMemory.remember(`replay.${id}.place`, place);
}
