import { get } from "../api.js";
import { timeChart } from "../charts.js";
import { ago, bytes, count } from "../format.js";
import { propertyList } from "../listing.js";
import { catalogPath } from "../place.js";
import { card, facts, mono, muted, sideBySide, tiles } from "../widgets.js";
import { healthTab } from "./health.js";
import { jobsCard } from "./jobs.js";
import { policyCard } from "./policy.js";
import { relationPage } from "./relation.js";
import { columnsOf, schemaTab } from "./schema.js";
import { snapshotsTab } from "./snapshots.js";
import { historyTab } from "./undo.js";

/** @type {[title: string, figure: (summary: Texts) => number, format: (value: number) => string][]} */
const CHARTS = [
  ["Size", (summary) => Number(summary["total-files-size"]), bytes],
  ["Rows", (summary) => Number(summary["total-records"]), count],
  ["Data files", (summary) => Number(summary["total-data-files"]), count],
  [
    "Average file size",
    (summary) =>
      Number(summary["total-files-size"]) /
      (Number(summary["total-data-files"]) + Number(summary["total-delete-files"] ?? 0) || 1),
    bytes,
  ],
];

/** The browser has no use for a storage credential. @param {Place} place @param {"all" | "refs"} snapshots @returns {Promise<TableMetadata>} */
const load = async (place, snapshots) => (await get(catalogPath(place), { snapshots, credentials: "none" })).metadata;

/** Oldest first. @param {TableMetadata} table */
function mainBranch({ snapshots = [], refs = {} }) {
  const unseen = new Map(snapshots.map((snapshot) => [snapshot["snapshot-id"], snapshot]));
  const branch = [];
  for (let next = unseen.get(refs.main?.["snapshot-id"]); next; next = unseen.get(next["parent-snapshot-id"] ?? "")) {
    unseen.delete(next["snapshot-id"]);
    branch.push(next);
  }
  return branch.reverse();
}

/** @param {Snapshot[]} branch */
function charts(branch) {
  const drawn = CHARTS.flatMap(([title, figure, format]) => {
    const all = branch.map((snapshot) => ({ time: snapshot["timestamp-ms"], value: figure(snapshot.summary ?? {}) }));
    const points = all.filter((point) => point.value >= 0 && point.value < Infinity).sort((a, b) => a.time - b.time);
    return points.length > 1 ? [timeChart(title, points, format)] : [];
  });
  return drawn.length > 0 && sideBySide(drawn);
}

/** @param {TableMetadata} table @param {Map<number, {path: string}>} columns @returns {[string, Child][]} */
function layout(table, columns) {
  /** @param {Transformed[]} fields */
  const describe = (fields = []) => {
    const parts = fields.map(({ "source-id": id, transform, direction, "null-order": nulls }) => {
      const column = columns.get(id)?.path ?? `column ${id}`;
      return [transform === "identity" ? column : `${transform}(${column})`, direction, nulls?.replace("-", " ")]
        .filter(Boolean)
        .join(" ");
    });
    return parts.length ? mono(parts.join(", ")) : muted("none");
  };
  const specs = table["partition-specs"];
  const earlier = specs
    .filter((spec) => spec["spec-id"] !== table["default-spec-id"])
    .slice(-5)
    .reverse();
  return [
    ["Partitioned by", describe(specs.find((spec) => spec["spec-id"] === table["default-spec-id"])?.fields)],
    ...earlier.map((spec) => /** @type {[string, Child]} */ ([`In spec ${spec["spec-id"]}`, describe(spec.fields)])),
    [
      "Sorted by",
      describe(table["sort-orders"].find((order) => order["order-id"] === table["default-sort-order-id"])?.fields),
    ],
  ];
}

/** @param {TableMetadata} table */
async function overviewTab(table) {
  const branch = mainBranch(table);
  const head = branch.at(-1);
  /** @type {Texts} */
  const totals = head
    ? (head.summary ?? {})
    : { "total-records": "0", "total-files-size": "0", "total-data-files": "0" };
  const schema = table.schemas.find((each) => each["schema-id"] === table["current-schema-id"]);
  const details = facts([
    ...layout(table, columnsOf(schema)),
    ["Current snapshot", branch.length > 0 && mono(table.refs?.main["snapshot-id"])],
    ["Changed", ago(table["last-updated-ms"])],
    ["Format version", table["format-version"]],
    ["Location", mono(table.location)],
    ["UUID", mono(table["table-uuid"])],
  ]);
  return [
    tiles([
      ["Rows", count(totals["total-records"]), Number(totals["total-delete-files"]) > 0 && "before deletes"],
      ["Size", bytes(totals["total-files-size"])],
      ["Data files", count(totals["total-data-files"])],
      ["Columns", count(schema?.fields.length)],
      ["Snapshots", count(table.snapshots?.length ?? 0)],
    ]),
    charts(branch),
    sideBySide(card("Details", details), card("Properties", await propertyList(table.properties))),
  ];
}

/** @param {import("./frame.js").Address} address */
export function tablePage(address) {
  const { place, query } = address;
  return relationPage(address, ({ writes, manages }) => [
    ["", "Overview", async () => overviewTab(await load(place, "all"))],
    ["schema", "Schema", async () => schemaTab(place, await load(place, "refs"), query)],
    ["snapshots", "Snapshots", async () => snapshotsTab(await load(place, "all"))],
    ["health", "Health", () => healthTab(place, manages)],
    ["history", "History", () => historyTab(place, writes)],
    ["maintenance", "Maintenance", async () => [await policyCard(place, manages), manages && jobsCard(place, query)]],
  ]);
}
