import { actionButton } from "../action.js";
import { get, may } from "../api.js";
import { h } from "../dom.js";
import { duration, plain } from "../format.js";
import { managementPath } from "../place.js";
import { session } from "../session.js";
import { card, facts, mono, sideBySide } from "../widgets.js";
import { accessTab } from "./access.js";
import { connectTab } from "./connect.js";
import { dropButton, frame, protectButton, protectionOf } from "./frame.js";
import { worstTablesTab } from "./health.js";
import { jobsCard } from "./jobs.js";
import { namespacesCard } from "./namespace.js";
import { policyCard } from "./policy.js";
import { droppedTab } from "./undo.js";
import { warehouseButton } from "./warehouse-form.js";

/** @param {Warehouse} warehouse @param {boolean} manages */
async function settingsTab(warehouse, manages) {
  const check = actionButton("Check storage…", {
    title: `Check the storage of ${warehouse.name}`,
    explanation:
      "Serac writes a small file there, reads and lists it, tries a credential if it vends them, and deletes the file.",
    verb: "Check",
    call: () => ({ method: "POST", path: `${managementPath({ warehouse: warehouse.name })}/check` }),
    result: () => h("p", {}, "The storage check passed."),
  });
  const storage = Object.entries(warehouse.storage ?? {});
  const others = warehouse["extra-locations"] ?? [];
  const general = facts([
    ["Location", mono(warehouse.location)],
    ["Other locations", Boolean(others.length) && others.map((location) => h("div", {}, mono(location)))],
    ["Grace period", duration(warehouse["purge-grace-seconds"] ?? 0)],
    ["Scans are planned by", warehouse["scan-planning-mode"] ?? "the engine's choice"],
  ]);
  return sideBySide(
    card("Warehouse", general, session.caller?.administrator && warehouseButton(warehouse)),
    card(
      "Storage",
      facts(storage.length ? storage.map(([name, value]) => [name, mono(plain(value))]) : [["Driver", "Local files"]]),
      manages && check,
    ),
  );
}

/** @param {import("./frame.js").Address} address */
export async function warehousePage(address) {
  const { place, query } = address;
  /** @type {[Warehouse, import("./frame.js").Protection, boolean, boolean]} */
  const [warehouse, protection, creates, manages] = await Promise.all([
    get(managementPath(place)),
    protectionOf(place),
    may("create", place),
    may("manage", place),
  ]);
  // Whoever only holds something inside it is told its name alone.
  const describes = Boolean(warehouse.location);
  const tools = [manages && protectButton(place, protection), session.caller?.administrator && dropButton(place)];
  return frame(
    address,
    [
      ["", "Namespaces", async () => namespacesCard(place, creates)],
      ["health", "Health", async () => worstTablesTab(place)],
      describes && [
        "maintenance",
        "Maintenance",
        async () => [await policyCard(place, manages), manages && jobsCard(place, query)],
      ],
      ["dropped", "Dropped", async () => droppedTab(place)],
      ["access", "Access", () => accessTab(place, manages)],
      ["connect", "Connect", async () => connectTab(warehouse, query)],
      describes && ["settings", "Settings", () => settingsTab(warehouse, manages)],
    ],
    { tools, protection },
  );
}
