// The public APIs, with the user's own rights.
import { ROOT } from "./http.js";
import { MANAGEMENT, placeOf, withQuery } from "./place.js";
import { sendSignedIn, session } from "./session.js";

export const PAGE_SIZE = 50;

/** @template T @typedef {() => Promise<{rows: T[], more: boolean}>} Pager Each call gives the next page. */

/** @param {string} path @param {Parameters<typeof withQuery>[1]} query */
export const get = (path, query = {}) => sendSignedIn({ method: "GET", path: withQuery(path, query) });

/** @param {string} path @param {string} field @param {Parameters<typeof withQuery>[1]} query @returns {Pager<any>} */
export function pagesOf(path, field, query = {}) {
  let token = "";
  return async () => {
    const first = withQuery(path, { pageSize: PAGE_SIZE, ...query });
    const page = await get(`${first}&pageToken=${encodeURIComponent(token)}`);
    token = page["next-page-token"];
    return { rows: page[field], more: Boolean(token) };
  };
}

/** @template T @param {T[]} rows @returns {Pager<T>} */
export function chunksOf(rows, size = PAGE_SIZE) {
  let end = 0;
  return async () => ({ rows: rows.slice(end, (end += size)), more: end < rows.length });
}

/** @param {Privilege} privilege @param {Place} place @returns {Call & {body: object}} */
export const accessCheck = (privilege, place) => ({
  method: "POST",
  path: `${MANAGEMENT}/access/check`,
  body: { privilege, ...placeOf(place) },
});

/** Only decides what to offer: the server checks each request. @param {Privilege} privilege @param {Place} place */
export async function may(privilege, place) {
  return Boolean(session.caller?.administrator || (await sendSignedIn(accessCheck(privilege, place))).allowed);
}

/** A PUT replaces the whole, so an old page would undo what others have set. @param {string} path @param {unknown} seen */
export async function requireUnchanged(path, seen) {
  if (JSON.stringify(await get(path)) !== JSON.stringify(seen))
    throw new Error("This has been changed since the page was loaded. Nothing was saved: load the page again.");
}

/** @param {string} text */
const shellQuoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** @param {Call} call */
export function curlFor({ method, path, body }) {
  const lines = [
    `curl -X ${method} ${shellQuoted(ROOT + path)}`,
    session.ways?.required && '-H "Authorization: Bearer $TOKEN"',
    body !== undefined && `-d ${shellQuoted(JSON.stringify(body))}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}
