// What is there, what is unhealthy, and who did what.
import { get, pagesOf } from "../api.js";
import { h } from "../dom.js";
import { grid, listing } from "../listing.js";
import { MANAGEMENT, managementPath } from "../place.js";
import { session } from "../session.js";
import { card, empty, heading, later, link, mono, note, placeLink, sideBySide } from "../widgets.js";
import { recentEvents } from "./audit.js";
import { verdict } from "./health.js";
import { warehouseButton } from "./warehouse-form.js";

const WAREHOUSES_SURVEYED = 10;
const ROWS = 8;

function firstSteps() {
  const steps = [
    [
      "Add a warehouse",
      "It is a place in an object store, with the keys to reach it. Serac checks both before it keeps them.",
    ],
    [
      "Create a principal",
      "An engine signs in with its client id and secret. Grant it what it needs on the warehouse.",
    ],
    ["Connect an engine", "The warehouse's page has settings to paste into Spark, Trino, Flink, PyIceberg and DuckDB."],
  ];
  const list = h(
    "ol",
    { class: "padded" },
    steps.map(([title, text]) => h("li", {}, h("h3", {}, title), text)),
  );
  return [heading("Welcome to Serac"), card("Three steps to the first table", list, warehouseButton())];
}

/** @param {Warehouse[]} warehouses */
async function needingAttention(warehouses) {
  const pages = warehouses.slice(0, WAREHOUSES_SURVEYED).map(async ({ name: warehouse }) => {
    /** @type {{tables: ListedHealth[]}} */
    const { tables } = await get(`${managementPath({ warehouse })}/health`, { pageSize: ROWS });
    return tables.map((table) => ({ ...table, warehouse }));
  });
  const badness = (/** @type {ListedHealth} */ table) => (table.error ? Number.MAX_VALUE : (table.score ?? 0));
  const worst = (await Promise.all(pages))
    .flat()
    .filter(badness)
    .sort((a, b) => badness(b) - badness(a))
    .slice(0, ROWS);
  /** @type {import("../listing.js").ListColumn<ListedHealth>[]} */
  const columns = [
    ["Table", (table) => placeLink(table, undefined, "health"), "wide"],
    ["Health", verdict, "wide"],
  ];
  return [
    worst.length ? grid("Tables that need attention", columns, worst) : empty("No measured table needs attention."),
    warehouses.length > WAREHOUSES_SURVEYED &&
      note(`In the first ${WAREHOUSES_SURVEYED} warehouses. Each has its own list.`),
  ];
}

export async function homePage() {
  const isAdministrator = session.caller?.administrator;
  const next = pagesOf(`${MANAGEMENT}/warehouses`, "warehouses");
  const first = await next();
  if (!first.rows.length && isAdministrator) return firstSteps();

  const unread = [first];
  /** @type {import("../listing.js").ListColumn<Warehouse>[]} */
  const columns = [
    ["Name", ({ name }) => placeLink({ warehouse: name })],
    ["Location", ({ location }) => mono(location), "wide"],
    ["Pages", ({ name }) => placeLink({ warehouse: name }, "Connect an engine", "connect"), "tools"],
  ];
  const list = await listing(
    "Warehouses",
    columns,
    async () => unread.pop() ?? next(),
    "Nothing has been shared with you yet. Ask for a grant.",
  );
  return [
    heading("Catalog"),
    card("Warehouses", list, isAdministrator && warehouseButton()),
    sideBySide(
      card(
        "Needs attention",
        later(() => needingAttention(first.rows)),
      ),
      card(
        "Recent changes",
        later(() => recentEvents(ROWS)),
        link("#/audit", "Audit trail"),
      ),
    ),
  ];
}
