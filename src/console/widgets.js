// Small pieces that many pages use.
import { fill, h, region } from "./dom.js";
import { UNKNOWN } from "./format.js";
import { addressOf, fullName } from "./place.js";

const NOTICE_MS = 6000;
let noticeTimer = 0;

/** @param {string} text */
export function announce(text) {
  fill(region("notice"), h("p", {}, text));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(region("notice")), NOTICE_MS);
}

/** Draws the page again, or goes to another. */
export function show(address = location.hash) {
  if (address === location.hash) dispatchEvent(new Event("refresh"));
  else location.hash = address;
}

/** @param {string} label @param {() => unknown} onclick */
export const button = (label, onclick, style = "") => h("button", { type: "button", class: style, onclick }, label);

/** @param {string} href @param {Child} label */
export const link = (href, label) => h("a", { href }, label);

/** @param {Place} place */
export const placeLink = (place, label = fullName(place), tab = "") => link(addressOf(place, tab), label);

/** @param {Child} text @param {"" | "good" | "warn" | "bad" | "info"} tone */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/** @param {Child} text */
export const mono = (text) => h("code", {}, text);

/** @param {Child} text */
export const muted = (text) => h("span", { class: "muted" }, text);

/** @param {Child[]} children */
export const row = (...children) => h("div", { class: "row" }, children);

/** @param {Child[]} children */
export const sideBySide = (...children) => h("div", { class: "columns" }, children);

/** @param {Child[]} children */
export const note = (...children) => h("p", { class: "note" }, children);

/** @param {Child[]} children */
export const empty = (...children) => h("p", { class: "empty" }, children);

export const loading = () => h("p", { class: "loading", "aria-busy": "true" }, "Loading…");

/** @param {unknown} error @param {Child} [remedy] */
export function failure(error, remedy) {
  return h(
    "div",
    { class: "failure", role: "alert" },
    h("p", {}, error instanceof Error ? error.message : String(error)),
    remedy,
  );
}

/** A part of a page that loads, and fails, by itself. @param {() => Promise<Child>} load */
export function later(load) {
  const holder = h("div", { class: "later" });
  const attempt = async () => {
    fill(holder, loading());
    fill(holder, await load().catch((error) => failure(error, button("Try again", attempt))));
  };
  attempt();
  return holder;
}

/** @param {Child} title @param {Child} content @param {Child[]} tools */
export function card(title, content, ...tools) {
  return h("section", { class: "card" }, h("header", {}, h("h2", {}, title), row(tools)), content);
}

/** Leaves out those without a value. @param {[Child, Child][]} pairs */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value !== undefined && value !== false);
  return h(
    "dl",
    { class: "facts" },
    given.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {[label: string, figure: Child, remark?: Child][]} figures */
export function tiles(figures) {
  const tile = (/** @type {typeof figures[0]} */ [label, figure, remark]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, figure ?? UNKNOWN, remark && h("small", {}, remark)));
  return h("dl", { class: "tiles" }, figures.map(tile));
}

/** @param {string} text @param {string} label */
export function codeBlock(text, label) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => announce("Copied."),
      () => announce("The browser refused to copy."),
    );
  const block = h("pre", { tabindex: 0, role: "group", "aria-label": label }, text);
  return h("div", { class: "code" }, block, isSecureContext && button("Copy", copy, "small"));
}

/** @param {string} label @param {[address: string, title: Child, isCurrent: boolean][]} entries */
export function links(label, entries, style = "pills") {
  const items = entries.map(([href, title, isCurrent]) => h("a", { href, "aria-current": isCurrent && "page" }, title));
  return h("nav", { class: style, "aria-label": label }, items);
}

/** @param {string} title @param {{above?: Child, beside?: Child, tools?: Child}} parts */
export function heading(title, { above, beside, tools } = {}) {
  return h("div", { class: "heading" }, above, h("div", {}, row(h("h1", {}, title), beside), row(tools)));
}
