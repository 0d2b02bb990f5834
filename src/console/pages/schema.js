// A schema's columns, and what changed from one schema to the next.
import { chunksOf } from "../api.js";
import { fill, h } from "../dom.js";
import { counted, plain } from "../format.js";
import { listing } from "../listing.js";
import { addressOf } from "../place.js";
import { badge, card, later, link, mono, muted, row } from "../widgets.js";

const COLUMNS_AT_ONCE = 100;
const CHANGES_SHOWN = 20;

/** @typedef {Column & {path: string, parent?: number}} FlatColumn */

/** @param {IcebergType} type @returns {string} */
export function typeName(type, withFields = false) {
  if (typeof type === "string") return type;
  if (type.type === "list") return `list<${typeName(type.element, withFields)}>`;
  if (type.type === "map") return `map<${typeName(type.key, withFields)}, ${typeName(type.value, withFields)}>`;
  return withFields
    ? `struct<${type.fields.map((field) => `${field.name}: ${typeName(field.type, true)}`).join(", ")}>`
    : "struct";
}

/** @param {IcebergType} type @returns {Column[]} */
function partsOf(type) {
  if (typeof type === "string") return [];
  if (type.type === "struct") return type.fields;
  if (type.type === "list")
    return [{ id: type["element-id"], name: "element", type: type.element, required: type["element-required"] }];
  return [
    { id: type["key-id"], name: "key", type: type.key, required: true },
    { id: type["value-id"], name: "value", type: type.value, required: type["value-required"] },
  ];
}

/** Nested ones too, by id and in order. @param {Schema | undefined} schema */
export function columnsOf(schema) {
  /** @type {Map<number, FlatColumn>} */
  const columns = new Map();
  /** @param {Column[]} fields @param {FlatColumn} [outer] */
  const visit = (fields, outer) => {
    for (const field of fields) {
      const column = { ...field, path: outer ? `${outer.path}.${field.name}` : field.name, parent: outer?.id };
      columns.set(field.id, column);
      visit(partsOf(field.type), column);
    }
  };
  visit(schema?.fields ?? []);
  return columns;
}

/** @param {FlatColumn} old @param {FlatColumn} now @returns {Child[]} */
function columnChanges(old, now) {
  const changed = (/** @type {string} */ how) => row(badge("changed", "warn"), mono(now.path), muted(how));
  return [
    old.name !== now.name && row(badge("renamed", "info"), mono(old.path), "→", mono(now.path)),
    typeof now.type === "string" && old.type !== now.type && changed(`${typeName(old.type)} → ${now.type}`),
    old.required !== now.required && changed(now.required ? "now required" : "now optional"),
    old.doc !== now.doc && changed("its comment"),
    plain(old["write-default"]) !== plain(now["write-default"]) && changed("its default"),
  ];
}

/** Columns are matched by id, as Iceberg does. @param {Schema} before @param {Schema} after */
function changesBetween(before, after) {
  const [old, now] = [columnsOf(before), columnsOf(after)];
  /** What comes or goes with its parent is not listed. @param {typeof old} these @param {typeof old} those */
  const onlyIn = (these, those) =>
    [...these.values()].filter(({ id, parent }) => !those.has(id) && (parent === undefined || those.has(parent)));
  const order = (/** @type {typeof old} */ of) => [...of.keys()].filter((id) => old.has(id) && now.has(id)).join();
  const keys = (/** @type {Schema} */ of) => String(of["identifier-field-ids"] ?? "");
  const changes = [
    ...onlyIn(now, old).map((column) => row(badge("added", "good"), mono(column.path), muted(typeName(column.type)))),
    ...onlyIn(old, now).map((column) => row(badge("dropped", "bad"), mono(column.path))),
    ...[...old.values()].flatMap((column) => columnChanges(column, now.get(column.id) ?? column)),
    order(old) !== order(now) && row(badge("changed", "warn"), "the order of columns"),
    keys(before) !== keys(after) && row(badge("changed", "warn"), "the identifier columns"),
  ].filter(Boolean);
  const rest = changes.slice(CHANGES_SHOWN);
  return [
    changes.slice(0, CHANGES_SHOWN),
    rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more`), rest),
  ];
}

/** @param {string} title @param {Schema | undefined} schema */
export function columnsCard(title, schema) {
  const all = [...columnsOf(schema).values()];
  /** @type {import("../listing.js").ListColumn<FlatColumn>[]} */
  const columns = [
    [
      "Name",
      ({ path, name, id }) =>
        row(
          mono([muted(path.slice(0, -name.length)), name]),
          schema?.["identifier-field-ids"]?.includes(id) && badge("key", "info"),
        ),
      "wide",
    ],
    ["Type", ({ type }) => mono(typeName(type))],
    ["Required", ({ required }) => required && "required"],
    [
      "Comment",
      (column) => [column.doc, "write-default" in column && muted(` Default: ${plain(column["write-default"])}`)],
      "wide",
    ],
    ["Id", ({ id }) => muted(id), "number"],
  ];
  const holder = h("div");
  const filter = h("input", {
    type: "search",
    "aria-label": "Filter columns",
    placeholder: "Filter columns",
    oninput: draw,
  });
  function draw() {
    const shown = all.filter(({ path }) => path.toLowerCase().includes(filter.value.trim().toLowerCase()));
    listing("Columns", columns, chunksOf(shown, COLUMNS_AT_ONCE), "No such column.").then((list) => fill(holder, list));
  }
  draw();
  return card(title, holder, filter);
}

/** @param {Place} place @param {TableMetadata} table @param {URLSearchParams} query */
export function schemaTab(place, table, query) {
  const schemas = table.schemas.toSorted((a, b) => b["schema-id"] - a["schema-id"]);
  const current = table["current-schema-id"];
  const id = Number(query.get("id") ?? current);
  const shown = schemas.find((schema) => schema["schema-id"] === id);
  if (!shown) throw new Error("The table has no such schema.");
  /** @type {import("../listing.js").ListColumn<[number, Schema]>[]} */
  const columns = [
    [
      "Schema",
      ([, { "schema-id": each }]) =>
        row(
          link(`${addressOf(place, "schema")}?id=${each}`, `Schema ${each}`),
          each === current && badge("current", "info"),
        ),
    ],
    [
      "Changes from the one before",
      ([index, schema]) =>
        schemas[index + 1]
          ? changesBetween(schemas[index + 1], schema)
          : muted(`The oldest, with ${counted(schema.fields.length, "column")}`),
      "wide",
    ],
  ];
  return [
    columnsCard(id === current ? "Columns" : `Columns of schema ${id}, which is not current`, shown),
    card(
      "Versions",
      later(() => listing("Versions", columns, chunksOf([...schemas.entries()], 10), "")),
    ),
  ];
}
