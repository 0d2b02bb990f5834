import { actionButton } from "../action.js";
import { get, may, pagesOf } from "../api.js";
import { h } from "../dom.js";
import { listing, propertyList } from "../listing.js";
import { addressOf, catalogPath, fullName, nameOf, queryOf } from "../place.js";
import { card, later, placeLink, sideBySide } from "../widgets.js";
import { accessTab } from "./access.js";
import { dropButton, frame, protectButton, protectionOf } from "./frame.js";
import { policyCard } from "./policy.js";
import { droppedTab, namespaceRestoreButton } from "./undo.js";

/** @param {Place} parent @param {boolean} creates */
export function namespacesCard(parent, creates) {
  const { warehouse, namespace: levels = [] } = parent;
  const path = `${catalogPath({ warehouse })}/namespaces`;
  const create = actionButton("New namespace…", {
    title: `New namespace in ${fullName(parent)}`,
    explanation: "You will own it.",
    verb: "Create",
    fields: [{ name: "name", label: "Name", required: true }],
    call: ({ name }) => ({ method: "POST", path, body: { namespace: [...levels, name] } }),
    next: ({ namespace }) => addressOf({ warehouse, namespace }),
  });
  /** @type {import("../listing.js").ListColumn<string[]>[]} */
  const columns = [["Name", (namespace) => placeLink({ warehouse, namespace }, nameOf({ namespace })), "wide"]];
  const list = () =>
    listing(
      "Namespaces",
      columns,
      pagesOf(path, "namespaces", { parent: queryOf(parent).namespace }),
      "No namespaces.",
    );
  return card("Namespaces", later(list), creates && create);
}

/** @param {Place} place @param {"table" | "view" | "function"} kind @param {string} title */
function membersCard(place, kind, title) {
  /** The protocol lists a function by all its levels. @param {{name: string} | string[]} identifier */
  const memberLink = (identifier) => {
    const name = Array.isArray(identifier) ? identifier.at(-1) : identifier.name;
    return placeLink({ ...place, [kind]: name }, name);
  };
  /** @type {import("../listing.js").ListColumn<Parameters<typeof memberLink>[0]>[]} */
  const columns = [["Name", memberLink, "wide"]];
  return card(
    title,
    later(() => listing(title, columns, pagesOf(`${catalogPath(place)}/${kind}s`, "identifiers"), `No ${kind}s.`)),
  );
}

/** @param {import("./frame.js").Address} address */
export async function namespacePage(address) {
  const { place } = address;
  const [protection, describes, creates, manages] = await Promise.all([
    protectionOf(place),
    may("describe", place),
    may("create", place),
    may("manage", place),
  ]);
  const contents = async () =>
    sideBySide(
      membersCard(place, "table", "Tables"),
      h(
        "div",
        { class: "stack" },
        namespacesCard(place, creates),
        membersCard(place, "view", "Views"),
        membersCard(place, "function", "Functions"),
      ),
    );
  const tools = manages && [namespaceRestoreButton(place), protectButton(place, protection), dropButton(place)];
  return frame(
    address,
    [
      ["", "Contents", contents],
      describes && [
        "properties",
        "Properties",
        async () => card("Properties", await propertyList((await get(catalogPath(place))).properties)),
      ],
      describes && ["maintenance", "Maintenance", () => policyCard(place, manages)],
      ["dropped", "Dropped", async () => droppedTab(place)],
      ["access", "Access", () => accessTab(place, manages, describes)],
    ],
    { tools, protection },
  );
}
