// The audit trail, newest first.
import { inform } from "../action.js";
import { get, PAGE_SIZE } from "../api.js";
import { h } from "../dom.js";
import { form, inputs, submit, utcOf } from "../form.js";
import { ago, instant, plain, sentence } from "../format.js";
import { grid, listing } from "../listing.js";
import { fullName, MANAGEMENT, placeInQuery, queryOf, withQuery } from "../place.js";
import { button, card, empty, facts, heading, later, link, mono, muted, placeLink, row, show } from "../widgets.js";

const FAMILIES = [
  "warehouse",
  "namespace",
  "table",
  "view",
  "function",
  "job",
  "policy",
  "protection",
  "grant",
  "owner",
  "principal",
  "role",
];
const TELLING_DETAILS = ["type", "privilege", "principal", "role", "owner"];

/** A page may be short, or empty, where few events match. @param {Parameters<typeof withQuery>[1]} filter @returns {import("../api.js").Pager<AuditEvent>} */
function eventPages(filter) {
  let before = "now";
  return async () => {
    const page = await get(`${MANAGEMENT}/events`, { pageSize: PAGE_SIZE, ...filter, before });
    before = page.cursor;
    return { rows: page.events, more: page.more };
  };
}

/** @param {AuditEvent} event */
function whatOf(event) {
  const details = TELLING_DETAILS.map((name) => event[name]).filter(Boolean);
  return h("div", {}, sentence(event.kind), details.length > 0 && muted(` (${details.join(", ")})`));
}

/** @param {AuditEvent} event */
const subjectOf = (event) => [
  event.warehouse && h("div", {}, placeLink(event)),
  event.from && muted(`from ${fullName(event.from)}`),
];

/** @param {AuditEvent} event */
const callerOf = ({ caller, engine }) => [caller, engine && muted(` through ${engine}`)];

/** @param {number} pageSize */
export async function recentEvents(pageSize) {
  const { rows } = await eventPages({ pageSize })();
  /** @type {import("../listing.js").ListColumn<AuditEvent>[]} */
  const columns = [
    ["What", (event) => [whatOf(event), subjectOf(event)], "wide"],
    ["Who", callerOf, "short"],
    ["When", ({ time }) => ago(time)],
  ];
  return rows.length ? grid("Recent changes", columns, rows) : empty("No recent changes.");
}

/** @param {AuditEvent} event */
const detailsButton = (event) =>
  button(
    "Details",
    () => inform(sentence(event.kind), facts(Object.entries(event).map(([name, value]) => [name, mono(plain(value))]))),
    "small",
  );

/** @param {URLSearchParams} query */
export async function auditPage(query) {
  const place = placeInQuery(query);
  const { principal, kind, since, until } = Object.fromEntries(query);
  const { element, values } = inputs([
    { name: "warehouse", label: "Warehouse", value: place.warehouse, when: () => !place.namespace },
    { name: "principal", label: "Made by", value: principal },
    {
      name: "kind",
      label: "Kind",
      value: kind,
      choices: [["", "Any"], ...FAMILIES.map((family) => /** @type {[string, string]} */ ([family, sentence(family)]))],
    },
    { name: "since", label: "Since", type: "datetime-local", value: since },
    { name: "until", label: "Until", type: "datetime-local", value: until },
  ]);
  const apply = () => show(withQuery("#/audit", { ...queryOf(place), ...values() }));
  const tools = row(submit("Filter", ""), query.size > 0 && link("#/audit", "Clear"));
  /** @type {import("../listing.js").ListColumn<AuditEvent>[]} */
  const columns = [
    ["When", ({ time }) => instant(time)],
    ["Who", callerOf, "short"],
    ["What", whatOf, "wide"],
    ["To", subjectOf, "wide"],
    ["Details", detailsButton, "tools"],
  ];
  const filter = { ...queryOf(place), principal, kind, since: utcOf(since), until: utcOf(until) };
  return [
    heading("Audit trail"),
    card("Filters", h("div", { class: "inline" }, form(apply, element, tools))),
    card(
      place.warehouse ? `Events of ${fullName(place)}` : "Events",
      later(() => listing("Events", columns, eventPages(filter), "No event matches.")),
    ),
  ];
}
