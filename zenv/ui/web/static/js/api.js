// Talking to the server.

const STILL_SOLVING = 202;

export class Refusal extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function request(path, settings) {
  const response = await fetch(`api/${path}`, settings).catch(() => {
    throw new Refusal("The server does not answer. Is it still running?", 0);
  });
  if (response.ok && response.status !== STILL_SOLVING) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(answer.error ?? response.statusText, response.status);
}

export const get = async (path) => (await request(path)).json();

/** Files are passed on unparsed, because a replay's seed does not fit in a JavaScript number. */
export const getFile = async (path) => (await request(path)).blob();

export async function post(path, body = {}) {
  const response = await request(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  });
  return response.json();
}

/**
 * POST, and repeat while the server is solving. `stillSolving` is called once a second, and returns
 * whether to keep waiting; if not, the result is null. The server stops a solve that nobody polls.
 */
export async function postPatiently(path, body, stillSolving) {
  for (;;) {
    try {
      return await (body instanceof Blob ? post(`${path}${path.includes("?") ? "&" : "?"}wait=false`, body) : post(path, { ...body, wait: false }));
    } catch (error) {
      if (error.status !== STILL_SOLVING) throw error;
      if (!stillSolving()) return null;
    }
  }
}
