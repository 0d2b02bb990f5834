// One table's health, and a warehouse's tables worst first.
import { chunksOf, get, pagesOf } from "../api.js";
import { bar } from "../charts.js";
import { bytes, count, plain, sentence } from "../format.js";
import { grid, listing } from "../listing.js";
import { fullName, managementPath } from "../place.js";
import { badge, card, empty, later, mono, muted, placeLink, row, sideBySide, tiles } from "../widgets.js";
import { runJobButton } from "./job-types.js";

/** @param {ListedHealth} table */
export function verdict({ error, advice = [] }) {
  if (error) return [badge("Cannot be measured", "bad"), " ", muted(error)];
  return advice.length ? row(advice.map(({ problem }) => badge(sentence(problem), "warn"))) : badge("Healthy", "good");
}

/** @param {Place} place */
export function worstTablesTab(place) {
  /** @type {import("../listing.js").ListColumn<ListedHealth>[]} */
  const columns = [
    ["Table", (table) => placeLink({ ...table, ...place }, fullName(table), "health"), "wide"],
    ["Health", verdict, "wide"],
    ["Score", (table) => count(table.score), "number"],
    ["Size", (table) => bytes(table["data-files"]?.bytes), "number"],
    ["Data files", (table) => count(table["data-files"]?.count), "number"],
    ["Delete files", (table) => count(table["delete-files"]?.count), "number"],
    ["Snapshots", (table) => count(table.snapshots?.count), "number"],
  ];
  const pages = () => pagesOf(`${managementPath(place)}/health`, "tables");
  return card(
    "Tables, worst first",
    later(() =>
      listing("Tables", columns, pages(), "No table has been measured yet. Serac does so soon after a commit."),
    ),
  );
}

/** @param {Place} place @param {Health} health @param {boolean} manages */
function advice(place, { advice = [] }, manages) {
  /** @type {import("../listing.js").ListColumn<typeof advice[0]>[]} */
  const columns = [
    ["Problem", ({ problem }) => badge(sentence(problem), "warn")],
    ["What to do", ({ message }) => message, "wide"],
    ["Remedy", ({ remedy }) => manages && remedy && runJobButton(place, remedy), "tools"],
  ];
  return advice.length ? grid("Advice", columns, advice) : empty(badge("Healthy", "good"), " There is nothing to do.");
}

/** @param {Health} health */
function fileSizes({ "file-sizes": classes = [] }) {
  const most = Math.max(0, ...classes.map((each) => Number(each.count)));
  /** @type {import("../listing.js").ListColumn<typeof classes[0]>[]} */
  const columns = [
    ["From", (each) => bytes(each["from-bytes"])],
    ["Share", (each) => bar(Number(each.count) / most)],
    ["Files", (each) => count(each.count), "number"],
    ["Size", (each) => bytes(each.bytes), "number"],
  ];
  return most ? grid("File sizes", columns, classes) : empty("No data files.");
}

/** @param {NonNullable<Health["worst-partitions"]>} partitions */
function worstPartitions(partitions) {
  const values = (/** @type {object | null} */ partition) =>
    Object.entries(partition ?? { "…": "…" })
      .map(([name, value]) => `${name}=${plain(value)}`)
      .join(", ");
  /** @type {import("../listing.js").ListColumn<typeof partitions[0]>[]} */
  const columns = [
    [
      "Partition",
      (each) =>
        row(mono(values(each.partition) || "the whole table"), each["needs-compaction"] && badge("compact", "warn")),
      "wide",
    ],
    ["Small files", (each) => count(each["small-files"]), "number"],
    ["Delete files", (each) => count(each["delete-files"]), "number"],
  ];
  return listing("Worst partitions", columns, chunksOf(partitions, 8), "None has delete files, or several small ones.");
}

/** @param {Place} place @param {boolean} manages */
export async function healthTab(place, manages) {
  /** @type {Health} */
  const health = await get(`${managementPath(place)}/health`);
  const {
    "data-files": data,
    "delete-files": deletes,
    "worst-partitions": worst,
    manifests,
    partitions,
    commits,
    scans,
  } = health;
  return [
    card("Advice", advice(place, health, manages)),
    tiles([
      ["Data files", count(data?.count), `${count(data?.small.count)} small`],
      ["Delete files", count(deletes?.count), bytes(deletes?.bytes)],
      ["Partitions", count(partitions?.count), `${count(partitions?.["to-compact"])} to compact`],
      ["Manifests", count(manifests?.count), bytes(manifests?.bytes)],
      ["Commits", count(commits["last-day"]), "in the last day"],
      ["Scans", count(Math.max(scans.reported, scans.planned)), "in the last day"],
    ]),
    sideBySide(
      card("Sizes of data files", fileSizes(health)),
      worst && card("Worst partitions", await worstPartitions(worst)),
    ),
  ];
}
