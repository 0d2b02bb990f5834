// Who changed a table or view, going back, and bringing back what was dropped.
import { actionButton } from "../action.js";
import { pagesOf } from "../api.js";
import { h } from "../dom.js";
import { utcOf } from "../form.js";
import { ago, instant, sentence } from "../format.js";
import { grid, listing } from "../listing.js";
import { addressOf, fullName, kindOf, managementPath, nameOf, queryOf, withQuery } from "../place.js";
import { badge, card, later, link, mono, muted, note, row } from "../widgets.js";

/** @type {import("../form.js").Field} */
const TIME = {
  name: "time",
  label: "Time",
  type: "datetime-local",
  required: true,
  hint: "In this browser's time zone.",
};

/** @param {Recovery} recovery */
function changesOf({ changes = {}, reason, undropped, adopted, "renamed-from": from, "lost-refs": lost }) {
  const described = Object.entries(changes).map(([what, how]) => {
    const text = typeof how === "object" && "from" in how ? `${how.from} → ${how.to}` : [how].flat().join(", ");
    return [`${sentence(what)}: `, mono(text)];
  });
  const lines = [
    reason,
    undropped && "It comes back, with its grants.",
    adopted && "It is adopted, so Serac deletes none of its files until that is allowed.",
    from && `It gets its name back from ${fullName(from)}.`,
    ...described,
    lost && `These cannot come back: ${lost.join(", ")}`,
  ].filter(Boolean);
  return lines.length ? lines.map((line) => h("div", {}, line)) : h("div", {}, "Nothing differs.");
}

/** @param {Place} place @param {number} [version] */
const restoreButton = (place, version) =>
  actionButton(
    version ? "Restore…" : "Restore to a time…",
    {
      title: `Restore ${fullName(place)}${version ? ` to version ${version}` : ""}`,
      explanation:
        "Everything written since, and later changes of schema and properties, disappear for its readers. Stop its writers first. A second restore undoes this one.",
      verb: "Restore",
      destructive: true,
      fields: version ? [] : [TIME],
      call: ({ time }) => ({
        method: "POST",
        path: `${managementPath(place)}/restore`,
        body: { version, time: utcOf(time) },
      }),
      preview: (recovery) => h("div", {}, changesOf(recovery)),
      result: (recovery) => recovery["lost-refs"] && h("div", {}, changesOf(recovery)),
      done: `Restored ${fullName(place)}.`,
    },
    version ? "small" : "",
  );

/** @param {Place} place @param {boolean} writes */
export async function historyTab(place, writes) {
  let newest = 0;
  /** @type {import("../listing.js").ListColumn<Version>[]} */
  const columns = [
    ["Version", ({ version }) => row(version, (newest ||= version) === version && badge("current", "info"))],
    ["When", ({ time }) => time && instant(time)],
    ["Who", ({ caller, engine }) => [caller, engine && muted(` through ${engine}`)], "wide"],
    [
      "What",
      ({ kind, "restored-version": restored }) =>
        restored ? `Restored version ${restored}` : kind && sentence(kind.split(".")[1]),
    ],
    [place.table ? "Snapshot" : "Details", (version) => mono(version["snapshot-id"])],
    [
      "Restore",
      ({ version, restorable }) =>
        restorable ? writes && version !== newest && restoreButton(place, version) : muted("files deleted"),
      "tools",
    ],
  ];
  if (!place.table) columns.splice(4, 1);
  const versions = await listing(
    "Versions",
    columns,
    pagesOf(`${managementPath(place)}/versions`, "versions"),
    "No version is known.",
  );
  return card(
    "Versions",
    versions,
    link(withQuery("#/audit", queryOf(place)), "All its events"),
    writes && restoreButton(place),
  );
}

/** @param {{objects: Recovery[], unchanged: number}} report */
function namespaceReport({ objects, unchanged }) {
  /** @type {import("../listing.js").ListColumn<Recovery>[]} */
  const columns = [
    ["Name", fullName, "wide"],
    [
      "Outcome",
      ({ outcome }) => badge(outcome, outcome === "impossible" ? "bad" : outcome === "restored" ? "good" : ""),
    ],
    ["Changes", changesOf, "wide"],
  ];
  return [objects.length > 0 && grid("Tables and views", columns, objects), note(`Unchanged: ${unchanged}.`)];
}

/** @param {Place} place */
export const namespaceRestoreButton = (place) =>
  actionButton("Restore…", {
    title: `Restore ${fullName(place)}`,
    explanation:
      "In one transaction, every table and view that it held then gets that version and its name back. Later writes disappear for readers. Nothing is dropped.",
    verb: "Restore",
    destructive: true,
    fields: [
      TIME,
      { name: "nested", label: "Inner namespaces too", type: "checkbox", value: "true" },
      { name: "skip", label: "Skip what cannot be restored", type: "checkbox" },
    ],
    call: ({ time, nested, skip }) => ({
      method: "POST",
      path: `${managementPath(place)}/restore`,
      body: { time: utcOf(time), nested: Boolean(nested), "skip-impossible": Boolean(skip) },
    }),
    preview: namespaceReport,
    result: namespaceReport,
  });

/** @param {Dropped} dropped */
function undropButton(dropped) {
  const home = (dropped.namespace ?? []).join(".");
  return actionButton(
    "Undrop…",
    {
      title: `Undrop ${fullName(dropped)}`,
      explanation: "It comes back with its owner, grants and versions. This needs the privilege manage on it.",
      verb: "Undrop",
      fields: [
        { name: "name", label: "Name", value: nameOf(dropped), required: true },
        {
          name: "into",
          label: "Into",
          value: home,
          required: true,
          hint: "A namespace, with dots between its levels.",
        },
      ],
      call: ({ name, into }) => ({
        method: "POST",
        path: `${managementPath(dropped)}/undrop`,
        // Untouched fields are left out: a name may end in a space, and a level may hold a dot.
        body: {
          id: dropped.id,
          name: name === nameOf(dropped).trim() ? undefined : name,
          namespace: into === home.trim() ? undefined : into.split("."),
        },
      }),
      preview: (recovery) => h("div", {}, changesOf(recovery)),
      next: (recovery) => addressOf({ warehouse: dropped.warehouse, ...recovery }),
      done: "It is back.",
    },
    "small",
  );
}

/** @param {Place} place */
export function droppedTab(place) {
  const { warehouse, namespace } = queryOf(place);
  /** @type {import("../listing.js").ListColumn<Dropped>[]} */
  const columns = [
    ["Name", (dropped) => row(fullName(dropped), badge(kindOf(dropped))), "wide"],
    ["Dropped", (dropped) => ago(dropped["dropped-at"])],
    ["By", (dropped) => dropped["dropped-by"], "wide"],
    [
      "Can come back until",
      (dropped) => row(instant(dropped.until), dropped["purge-pending"] && badge("then purged", "warn")),
    ],
    ["Undrop", (dropped) => undropButton({ ...dropped, warehouse }), "tools"],
  ];
  const pages = () => pagesOf(`${managementPath({ warehouse })}/dropped`, "dropped", { namespace });
  return card(
    "Dropped tables and views",
    later(() => listing("Dropped", columns, pages(), "Nothing that was dropped can come back.")),
  );
}
