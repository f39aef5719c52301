// Talking to the server.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function ask(path, settings) {
  const response = await fetch(`api/${path}`, settings).catch(() => {
    throw new Refusal("The server does not answer. Is it still running?", 0);
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Refusal(answer.error ?? response.statusText, response.status);
  return answer;
}

export const get = (path) => ask(path);

/** A file goes as it is: parsing a replay here would round its seed. */
export const post = (path, body = {}) =>
  ask(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: body instanceof Blob ? body : JSON.stringify(body),
  });
