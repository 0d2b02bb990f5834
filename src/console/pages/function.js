import { get, may } from "../api.js";
import { propertyList } from "../listing.js";
import { catalogPath, nameOf } from "../place.js";
import { card, codeBlock, mono, muted, note } from "../widgets.js";
import { accessTab } from "./access.js";
import { dropButton, frame } from "./frame.js";
import { typeName } from "./schema.js";

/** @param {string} name @param {FunctionMetadata["definitions"][0]} overload */
function overloadCard(name, { parameters, "return-type": returned, "current-version-id": current, versions, doc }) {
  const signature = `${name}(${parameters.map((each) => `${each.name} ${typeName(each.type, true)}`).join(", ")}) → ${typeName(returned, true)}`;
  const texts = versions.find((version) => version["version-id"] === current)?.representations ?? [];
  const bodies = texts.map(({ dialect, sql = "" }) => [note(`In the dialect ${dialect}`), codeBlock(sql, "SQL")]);
  return card(mono(signature), [doc && note(doc), bodies], muted(`version ${current}`));
}

/** @param {import("./frame.js").Address} address */
export async function functionPage(address) {
  const { place } = address;
  /** @type {[{metadata: FunctionMetadata}, boolean]} */
  const [{ metadata }, manages] = await Promise.all([get(catalogPath(place)), may("manage", place)]);
  const definition = async () => [
    metadata.doc && note(metadata.doc),
    metadata.definitions.map((overload) => overloadCard(nameOf(place), overload)),
    card("Properties", await propertyList(metadata.properties)),
  ];
  return frame(
    address,
    [
      ["", "Definition", definition],
      ["access", "Access", () => accessTab(place, manages)],
    ],
    { tools: manages && dropButton(place) },
  );
}
