// One request to Serac, whose root lies just above the console.

export const ROOT = new URL("..", location.href).href;

export class Refusal extends Error {
  /** @param {number} status 0 if there was no answer @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Snapshot ids pass 2^53. @param {string} _ @param {unknown} value @param {{source?: string}} [context] */
const keepDigits = (_, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source : value;

/** Whether the browser gives a reviver the digits. */
export const keepsDigits = JSON.parse("9007199254740993", keepDigits) === "9007199254740993";

/** @param {Call} call @param {string} [token] @returns {Promise<any>} */
export async function send({ method, path, body }, token) {
  const reply = await fetch(ROOT + path, {
    method,
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body instanceof URLSearchParams ? body : JSON.stringify(body),
    cache: "no-store",
  }).catch(() => {
    throw new Refusal(0, method === "GET" ? "Serac cannot be reached." : "Serac did not answer. It may have acted.");
  });
  const isJson = reply.headers.get("Content-Type")?.startsWith("application/json");
  const text = await reply.text();
  const json = isJson ? JSON.parse(text, keepDigits) : undefined;
  if (reply.ok) return json;
  throw new Refusal(reply.status, json?.error?.message ?? json?.error_description ?? `The answer was ${reply.status}.`);
}
