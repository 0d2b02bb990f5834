// What the pages of warehouses, namespaces, tables, views and functions share: a heading, tabs, and some actions.
import { actionButton } from "../action.js";
import { get } from "../api.js";
import { Refusal } from "../http.js";
import { addressOf, catalogPath, fullName, kindOf, lineage, managementPath, nameOf, parentOf } from "../place.js";
import { badge, heading, later, links } from "../widgets.js";

/** @typedef {{place: Place, tab: string, query: URLSearchParams}} Address */
/** @typedef {[path: string, title: string, draw: () => Promise<Child>]} Tab */
/** @typedef {{protected: boolean, inherited: boolean}} Protection */

/** @param {Address} address @param {(Tab | false)[]} tabs @param {{tools?: Child, protection?: Protection}} parts */
export function frame({ place, tab }, tabs, { tools, protection }) {
  const offered = tabs.filter((each) => each !== false);
  const current = offered.find(([path]) => path === tab);
  if (!current) throw new Refusal(404, `${fullName(place)} has no such page, or none for you.`);
  const outer = lineage(place).slice(0, -1);
  const above = links(
    "Breadcrumbs",
    [{}, ...outer].map((each) => [addressOf(each), each.warehouse ? nameOf(each) : "Catalog", false]),
    "crumbs",
  );
  const beside = [badge(kindOf(place)), (protection?.protected || protection?.inherited) && badge("protected", "info")];
  return [
    heading(nameOf(place), { above, beside, tools }),
    links(
      "Tabs",
      offered.map(([path, title]) => [addressOf(place, path), title, path === tab]),
      "tabs",
    ),
    later(current[2]),
  ];
}

/** Its 404 also tells that the object is missing. @param {Place} place @returns {Promise<Protection>} */
export const protectionOf = (place) => get(`${managementPath(place)}/protection`);

/** @param {Place} place @param {Protection} protection */
export function protectButton(place, protection) {
  const verb = protection.protected ? "Unprotect" : "Protect";
  return actionButton(`${verb}…`, {
    title: `${verb} ${fullName(place)}`,
    explanation: protection.protected
      ? "It and all that it holds can then be dropped again, unless they have another protection."
      : "Nobody can then drop it, or anything in it, until the protection is removed. Writes and maintenance go on.",
    verb,
    destructive: protection.protected,
    call: () => ({ method: protection.protected ? "DELETE" : "PUT", path: `${managementPath(place)}/protection` }),
    done: `${verb}ed.`,
  });
}

/** @type {Record<Kind, string>} */
const AFTER_A_DROP = {
  server: "",
  warehouse: "Its settings, keys and grants are deleted for good. It must have no namespace. No file is touched.",
  namespace: "Its properties, policy and grants are deleted for good. It must be empty.",
  table: "Queries and writers will no longer find it. It can be undropped during the warehouse's grace period.",
  view: "Queries will no longer find it. It can be undropped during the warehouse's grace period.",
  function: "It is deleted for good, with all its overloads and grants.",
};

/** @param {Place} place */
export function dropButton(place) {
  const kind = kindOf(place);
  const path = kind === "warehouse" || kind === "function" ? managementPath(place) : catalogPath(place);
  const purge = {
    name: "purge",
    label: "Also delete its files",
    hint: "When the grace period ends; at once if that is 0.",
  };
  return actionButton(
    "Drop…",
    {
      title: `Drop ${kind} ${fullName(place)}`,
      explanation: AFTER_A_DROP[kind],
      verb: "Drop",
      destructive: true,
      fields: kind === "table" ? [{ ...purge, type: "checkbox" }] : [],
      call: (values) => ({ method: "DELETE", path: path + (values.purge ? "?purgeRequested=true" : "") }),
      next: () => addressOf(parentOf(place)),
      done: `Dropped ${fullName(place)}.`,
    },
    "risky",
  );
}
