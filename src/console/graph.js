// Snapshots as a graph: each line of descent has a lane, and each snapshot a row.
import { svg } from "./dom.js";

const MOST_LANES = 10;
const LANE_WIDTH = 16;
const ROW_HEIGHT = 40;
const COLOURS = 5;

/**
 * @typedef {object} GraphRow
 * @property {Snapshot} snapshot
 * @property {number} lane
 * @property {number[]} children the lanes that come down to it
 * @property {number[]} passing
 * @property {boolean} hasParent
 */

/** Newest first. The main branch has the first lane. @param {TableMetadata} table @returns {GraphRow[]} */
export function layOut({ snapshots = [], refs = {} }) {
  const unplaced = new Set(snapshots.map((snapshot) => snapshot["snapshot-id"]));
  /** @type {(Long | undefined)[]} the snapshot for which each lane waits */
  const awaited = Array(MOST_LANES).fill(undefined);
  const lanes = awaited.map((_, lane) => lane);
  const head = refs.main?.["snapshot-id"];

  // Not every writer lists them in order, and version 1 has no sequence numbers.
  const sequence = (/** @type {Snapshot} */ of) => Number(of["sequence-number"] ?? 0);
  const ordered = snapshots.toSorted((a, b) => sequence(a) - sequence(b) || a["timestamp-ms"] - b["timestamp-ms"]);

  return ordered.reverse().map((snapshot) => {
    const { "snapshot-id": id, "parent-snapshot-id": parent = "" } = snapshot;
    unplaced.delete(id);
    const children = lanes.filter((lane) => awaited[lane] === id);
    const passing = lanes.filter((lane) => awaited[lane] !== undefined && awaited[lane] !== id);
    const free = lanes.find((lane) => awaited[lane] === undefined && (lane > 0 || !unplaced.has(head)));
    // Past the last lane, a snapshot stands alone.
    const lane = id === head ? 0 : (children[0] ?? free ?? MOST_LANES);
    const hasParent = unplaced.has(parent) && lane < MOST_LANES;
    for (const child of children) awaited[child] = undefined;
    if (hasParent) awaited[lane] = parent;
    return { snapshot, lane, children, passing, hasParent };
  });
}

/** @param {GraphRow} row @param {number} laneCount */
export function drawRow({ lane, children, passing, hasParent }, laneCount) {
  const x = (/** @type {number} */ of) => (of + 0.5) * LANE_WIDTH;
  const middle = ROW_HEIGHT / 2;
  const stroke = (/** @type {number} */ of, /** @type {string} */ d) =>
    svg("path", { class: `lane-${of % COLOURS}`, d });
  return svg(
    "svg",
    { width: laneCount * LANE_WIDTH, height: ROW_HEIGHT, "aria-hidden": "true" },
    passing.map((other) => stroke(other, `M${x(other)} -1V${ROW_HEIGHT + 1}`)),
    children.map((child) => stroke(child, `M${x(child)} -1Q${x(child)} ${middle} ${x(lane)} ${middle}`)),
    hasParent && stroke(lane, `M${x(lane)} ${middle}V${ROW_HEIGHT + 1}`),
    svg("circle", { class: `lane-${lane % COLOURS}`, cx: x(lane), cy: middle, r: 4 }),
  );
}
