// What this browser remembers. The pages work if it refuses to.

function memory(storage) {
  const recall = (key, otherwise) => {
    try {
      return JSON.parse(window[storage].getItem(`zenv.${key}`)) ?? otherwise;
    } catch {
      return otherwise;
    }
  };
  const remember = (key, value) => {
    try {
      window[storage].setItem(`zenv.${key}`, JSON.stringify(value));
    } catch {
      // Storage is switched off or full.
    }
  };
  return { recall, remember };
}

/** Between visits. */
export const { recall, remember } = memory("localStorage");

/** For this tab alone, across reloads. */
export const tabMemory = memory("sessionStorage");
