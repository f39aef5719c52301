// Talking to the server.

const STILL_SOLVING = 202;

export class Refusal extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function ask(path, settings) {
  const response = await fetch(`api/${path}`, settings).catch(() => {
    throw new Refusal("The server does not answer. Is it still running?", 0);
  });
  if (response.ok && response.status !== STILL_SOLVING) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(answer.error ?? response.statusText, response.status);
}

export const get = async (path) => (await ask(path)).json();

/** A file comes and goes as it is: parsing a replay here would round its seed. */
export const getFile = async (path) => (await ask(path)).blob();

export async function post(path, body = {}) {
  const response = await ask(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  });
  return response.json();
}

/**
 * A request that may need a long solve. `stillSolving` is called about once a second, and returns
 * whether to go on; if not, the answer is null. The server stops a solve that nobody asks for.
 */
export async function postPatiently(path, body, stillSolving) {
  for (;;) {
    try {
      return await (body instanceof Blob ? post(`${path}?wait=false`, body) : post(path, { ...body, wait: false }));
    } catch (error) {
      if (error.status !== STILL_SOLVING) throw error;
      if (!stillSolving()) return null;
    }
  }
}
