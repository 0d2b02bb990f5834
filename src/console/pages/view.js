import { chunksOf, get } from "../api.js";
import { instant } from "../format.js";
import { listing, propertyList } from "../listing.js";
import { addressOf, catalogPath, withQuery } from "../place.js";
import { badge, card, codeBlock, empty, link, links, note, row, sideBySide } from "../widgets.js";
import { relationPage } from "./relation.js";
import { columnsCard } from "./schema.js";
import { historyTab } from "./undo.js";

/** @param {Place} place @param {URLSearchParams} query */
async function definitionTab(place, query) {
  /** @type {ViewMetadata} */
  const view = (await get(catalogPath(place))).metadata;
  const current = view["current-version-id"];
  const id = Number(query.get("version") ?? current);
  const version = view.versions.find((each) => each["version-id"] === id);
  if (!version) throw new Error("The view has no such version.");

  const texts = version.representations.filter(({ sql }) => sql !== undefined);
  const shown = texts.find(({ dialect }) => dialect === query.get("dialect")) ?? texts.at(0);
  const dialects = links(
    "Dialects",
    texts.map((text) => [
      withQuery(addressOf(place), { version: id, dialect: text.dialect }),
      text.dialect,
      text === shown,
    ]),
  );
  const space = version["default-namespace"].join(".");
  const sql = [
    shown ? codeBlock(shown.sql ?? "", "SQL") : empty("This version has no SQL."),
    space && note(`Its names are relative to ${space}.`),
  ];
  /** @type {import("../listing.js").ListColumn<typeof version>[]} */
  const columns = [
    [
      "Version",
      ({ "version-id": each }) =>
        row(
          link(withQuery(addressOf(place), { version: each, dialect: shown?.dialect }), `Version ${each}`),
          each === current && badge("current", "info"),
        ),
    ],
    ["Made", (each) => instant(each["timestamp-ms"])],
    ["Dialects", (each) => each.representations.map(({ dialect }) => dialect).join(", "), "wide"],
  ];
  const versions = view.versions.toSorted((a, b) => b["version-id"] - a["version-id"]);
  return [
    card(`SQL of version ${id}${id === current ? "" : ", which is not current"}`, sql, dialects),
    columnsCard(
      "Columns",
      view.schemas.find((schema) => schema["schema-id"] === version["schema-id"]),
    ),
    sideBySide(
      card("Versions of its SQL", await listing("Versions", columns, chunksOf(versions), "")),
      card("Properties", await propertyList(view.properties)),
    ),
  ];
}

/** @param {import("./frame.js").Address} address */
export function viewPage(address) {
  const { place, query } = address;
  return relationPage(address, ({ writes }) => [
    ["", "Definition", () => definitionTab(place, query)],
    ["history", "History", () => historyTab(place, writes)],
  ]);
}
