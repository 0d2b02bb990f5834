import { actionButton } from "../action.js";
import { pagesOf } from "../api.js";
import { listing } from "../listing.js";
import { MANAGEMENT } from "../place.js";
import { card, heading, link, links } from "../widgets.js";
import { grantList } from "./access.js";

/** @param {string} name */
const pathOf = (name) => `${MANAGEMENT}/roles/${encodeURIComponent(name)}`;

/** @param {string} name */
const addressOf = (name) => `#/roles/${encodeURIComponent(name)}`;

export async function rolesPage() {
  const create = actionButton(
    "New role…",
    {
      title: "New role",
      explanation: "Its members have all that is granted to it.",
      verb: "Create",
      fields: [{ name: "name", label: "Name", required: true }],
      call: ({ name }) => ({ method: "PUT", path: pathOf(name) }),
      next: ({ name }) => addressOf(name),
    },
    "primary",
  );
  /** @type {import("../listing.js").ListColumn<{name: string}>[]} */
  const columns = [["Name", ({ name }) => link(addressOf(name), name), "wide"]];
  const list = await listing(
    "Roles",
    columns,
    pagesOf(`${MANAGEMENT}/roles`, "roles"),
    "No roles. An issuer's groups need none.",
  );
  return [heading("Roles"), card("All roles", list, create)];
}

/** @param {string} role */
export async function rolePage(role) {
  const memberPath = (/** @type {string} */ name) => `${pathOf(role)}/members/${encodeURIComponent(name)}`;
  const add = actionButton("Add a member…", {
    title: `Add a member to ${role}`,
    explanation: "It gets all that is granted to the role.",
    verb: "Add",
    fields: [{ name: "name", label: "Principal", required: true }],
    call: ({ name }) => ({ method: "PUT", path: memberPath(name) }),
    done: "Added.",
  });
  const remove = (/** @type {string} */ name) =>
    actionButton(
      "Remove…",
      {
        title: `Remove ${name} from ${role}`,
        explanation: "From its next request, it no longer has what is granted to the role.",
        verb: "Remove",
        destructive: true,
        call: () => ({ method: "DELETE", path: memberPath(name) }),
        done: "Removed.",
      },
      "small risky",
    );
  const tools = actionButton(
    "Delete…",
    {
      title: `Delete the role ${role}`,
      explanation: "Its grants are deleted for good, so its members lose them.",
      verb: "Delete",
      destructive: true,
      call: () => ({ method: "DELETE", path: pathOf(role) }),
      next: () => "#/roles",
      done: `Deleted ${role}.`,
    },
    "risky",
  );
  /** @type {import("../listing.js").ListColumn<{name: string}>[]} */
  const columns = [
    ["Name", ({ name }) => name, "wide"],
    ["Remove", ({ name }) => remove(name), "tools"],
  ];
  const members = await listing("Members", columns, pagesOf(`${pathOf(role)}/members`, "members"), "No members.");
  return [
    heading(role, { above: links("Breadcrumbs", [["#/roles", "Roles", false]], "crumbs"), tools }),
    card("Members", members, add),
    card("Grants", grantList({ role })),
  ];
}
