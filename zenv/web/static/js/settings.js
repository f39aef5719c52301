// What this browser remembers between visits. The pages work if it refuses to.

export function recall(key, otherwise) {
  try {
    return JSON.parse(localStorage.getItem(`zenv.${key}`)) ?? otherwise;
  } catch {
    return otherwise;
  }
}

export function remember(key, value) {
  try {
    localStorage.setItem(`zenv.${key}`, JSON.stringify(value));
  } catch {
    // Storage is switched off or full.
  }
}
