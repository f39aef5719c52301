// Settings kept in the browser's storage. The pages also work if storage is disabled.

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
  const forget = (key) => {
    try {
      window[storage].removeItem(`zenv.${key}`);
    } catch {
      // Storage is switched off.
    }
  };
  return { recall, remember, forget };
}

/** Kept between visits. */
export const { recall, remember } = memory("localStorage");

/** Kept across reloads, in this tab only. */
export const tabMemory = memory("sessionStorage");
