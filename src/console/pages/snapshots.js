import { inform } from "../action.js";
import { chunksOf } from "../api.js";
import { ago, bytes, count, instant } from "../format.js";
import { drawRow, layOut } from "../graph.js";
import { listing } from "../listing.js";
import { badge, button, card, facts, mono, muted, row } from "../widgets.js";

const REFS_IN_A_ROW = 4;

/** @typedef {{name: string, type: string, id: Long}} Ref */

/** @param {Snapshot} snapshot */
function snapshotButton(snapshot) {
  const id = String(snapshot["snapshot-id"]);
  const parent = snapshot["parent-snapshot-id"];
  const details = () =>
    facts([
      ["Committed", instant(snapshot["timestamp-ms"])],
      ["Parent", parent !== undefined && mono(parent)],
      ["Manifest list", snapshot["manifest-list"] && mono(snapshot["manifest-list"])],
      ...Object.entries(snapshot.summary ?? {}).map(
        ([key, value]) => /** @type {[string, Child]} */ ([key, mono(value)]),
      ),
    ]);
  return button(id, () => inform(`Snapshot ${id}`, details()), "id");
}

/** @param {string | undefined} added @param {string | undefined} removed */
const difference = (added, removed) =>
  [added && `+${count(added)}`, removed && `−${count(removed)}`].filter(Boolean).join(" ");

/** @param {Ref} ref */
const refBadge = ({ name, type }) => badge(type === "tag" ? `tag: ${name}` : name, type === "tag" ? "warn" : "info");

/** @param {Ref[]} refs */
const refBadges = (refs = []) => [
  refs.slice(0, REFS_IN_A_ROW).map(refBadge),
  refs.length > REFS_IN_A_ROW && muted(`+${refs.length - REFS_IN_A_ROW}`),
];

/** @param {TableMetadata} table */
export async function snapshotsTab(table) {
  const graph = layOut(table);
  const laneCount = graph.reduce((most, { lane }) => Math.max(most, lane + 1), 1);
  const snapshots = new Map(graph.map(({ snapshot }) => [snapshot["snapshot-id"], snapshot]));
  const refs = Object.entries(table.refs ?? {}).map(([name, ref]) => ({
    name,
    type: ref.type,
    id: ref["snapshot-id"],
  }));
  const refsAt = Map.groupBy(refs, (ref) => ref.id);

  /** @type {import("../listing.js").ListColumn<import("../graph.js").GraphRow>[]} */
  const columns = [
    ["Graph", (each) => drawRow(each, laneCount), "graph"],
    [
      "Snapshot",
      ({ snapshot }) => row(snapshotButton(snapshot), refBadges(refsAt.get(snapshot["snapshot-id"]))),
      "flat",
    ],
    ["Operation", ({ snapshot }) => snapshot.summary?.operation],
    [
      "Rows",
      ({ snapshot: { summary = {} } }) => difference(summary["added-records"], summary["deleted-records"]),
      "number",
    ],
    [
      "Data files",
      ({ snapshot: { summary = {} } }) => difference(summary["added-data-files"], summary["deleted-data-files"]),
      "number",
    ],
    ["Total size", ({ snapshot }) => bytes(snapshot.summary?.["total-files-size"]), "number"],
    ["Engine", ({ snapshot }) => snapshot.summary?.["engine-name"]],
    ["Committed", ({ snapshot }) => ago(snapshot["timestamp-ms"])],
  ];
  /** @type {import("../listing.js").ListColumn<Ref>[]} */
  const refColumns = [
    ["Name", ({ name }) => name, "wide"],
    ["Kind", ({ type }) => type],
    ["Snapshot", ({ id }) => [snapshots.get(id)].map((snapshot) => snapshot && snapshotButton(snapshot))],
    ["Committed", ({ id }) => ago(snapshots.get(id)?.["timestamp-ms"])],
  ];
  return [
    refs.length > 0 &&
      card("Branches and tags", await listing("Branches and tags", refColumns, chunksOf(refs, 10), "")),
    card(
      "Snapshots",
      await listing("Snapshots", columns, chunksOf(graph), "Nothing has been written to this table yet."),
      muted(`${count(graph.length)} in all`),
    ),
  ];
}
