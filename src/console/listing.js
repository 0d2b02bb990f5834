// Tables of rows, a page at a time.
import { chunksOf } from "./api.js";
import { fill, h } from "./dom.js";
import { button, empty, failure, mono } from "./widgets.js";

/** @template T @typedef {[title: string, cell: (row: T) => Child, style?: string]} ListColumn */

/** @template T @param {ListColumn<T>[]} columns @param {T} row */
function line(columns, row) {
  return h(
    "tr",
    {},
    columns.map(([, cell, style]) => h("td", { class: style }, cell(row))),
  );
}

/** @template T @param {string} label @param {ListColumn<T>[]} columns @param {T[]} rows */
export function grid(label, columns, rows) {
  const titles = columns.map(([title, , style]) => h("th", { scope: "col", class: style }, h("span", {}, title)));
  const body = h(
    "tbody",
    {},
    rows.map((row) => line(columns, row)),
  );
  const table = h("table", { "aria-label": label }, h("thead", {}, h("tr", {}, titles)), body);
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, table);
}

/**
 * Resolves once it has the first page.
 * @template T
 * @param {string} label
 * @param {ListColumn<T>[]} columns
 * @param {import("./api.js").Pager<T>} next
 * @param {Child} whenEmpty
 */
export async function listing(label, columns, next, whenEmpty) {
  const first = await next();
  if (!first.rows.length && !first.more) return empty(whenEmpty);
  const table = grid(label, columns, first.rows);
  const problem = h("div");
  const more = button(
    "Show more",
    async () => {
      if (more.ariaBusy) return;
      more.ariaBusy = "true";
      try {
        const page = await next();
        table.querySelector("tbody")?.append(...page.rows.map((row) => line(columns, row)));
        fill(problem);
        more.hidden = !page.more;
        if (more.hidden) table.focus({ preventScroll: true });
      } catch (error) {
        fill(problem, failure(error));
      }
      more.ariaBusy = null;
    },
    "more",
  );
  return [table, problem, first.more && more];
}

/** @param {Texts} properties */
export function propertyList(properties = {}) {
  const entries = Object.entries(properties).sort(([a], [b]) => (a < b ? -1 : 1));
  /** @type {ListColumn<[string, string]>[]} */
  const columns = [
    ["Key", ([key]) => mono(key), "wide"],
    ["Value", ([, value]) => mono(value), "wide"],
  ];
  return listing("Properties", columns, chunksOf(entries), "No properties.");
}
