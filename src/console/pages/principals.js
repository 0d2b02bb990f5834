import { actionButton } from "../action.js";
import { chunksOf, get, pagesOf } from "../api.js";
import { h } from "../dom.js";
import { ago, instant } from "../format.js";
import { listing } from "../listing.js";
import { MANAGEMENT, withQuery } from "../place.js";
import { badge, card, codeBlock, heading, later, link, links, mono, row, sideBySide } from "../widgets.js";
import { grantList, ownedList } from "./access.js";

const PRINCIPALS = `${MANAGEMENT}/principals`;

/** @param {string} name */
const addressOf = (name) => `#/principals/${encodeURIComponent(name)}`;

/** @param {Texts} made */
const credential = (made) => [
  h(
    "p",
    {},
    "This is the credential for an engine: the client id, a colon and the secret. Copy it now, because it is shown only once.",
  ),
  codeBlock(`${made["client-id"]}:${made["client-secret"]}`, "Credential"),
];

/** @param {Principal} principal */
const marks = (principal) => [
  principal.disabled ? badge("disabled", "bad") : badge("enabled", "good"),
  principal["trusted-engine"] && badge("trusted engine", "info"),
];

export async function principalsPage() {
  const create = actionButton(
    "New principal…",
    {
      title: "New principal",
      explanation: "It gets a random secret, and no rights until you grant some.",
      verb: "Create",
      fields: [{ name: "name", label: "Name", required: true }],
      call: (body) => ({ method: "POST", path: PRINCIPALS, body }),
      result: credential,
      next: ({ name }) => addressOf(name),
    },
    "primary",
  );
  /** @type {import("../listing.js").ListColumn<Principal>[]} */
  const columns = [
    ["Name", ({ name }) => link(addressOf(name), name), "wide"],
    ["State", (principal) => row(marks(principal))],
    ["Client id", (principal) => mono(principal["client-id"]), "wide"],
    ["Created", (principal) => ago(principal["created-at"])],
  ];
  const list = await listing(
    "Principals",
    columns,
    pagesOf(PRINCIPALS, "principals"),
    "No principals. An issuer's users need none.",
  );
  return [heading("Principals"), card("All principals", list, create)];
}

/** @param {Principal} principal @param {string} path */
async function secretsCard({ name, secrets }, path) {
  const rotate = actionButton("New secret…", {
    title: `New secret for ${name}`,
    explanation: "Its present secrets stop working after the overlap.",
    verb: "Make a secret",
    destructive: true,
    fields: [{ name: "hours", label: "Overlap, in hours", type: "number", value: "24", required: true }],
    call: ({ hours }) => ({
      method: "POST",
      path: `${path}/secrets`,
      body: { "overlap-seconds": Math.round(Number(hours) * 3600) },
    }),
    result: credential,
  });
  const retire = (/** @type {string} */ id) =>
    actionButton(
      "Retire…",
      {
        title: `Retire a secret of ${name}`,
        explanation: "It stops working at once, and so do the tokens that came from it.",
        verb: "Retire",
        destructive: true,
        call: () => ({ method: "DELETE", path: `${path}/secrets/${id}` }),
        done: "The secret is retired.",
      },
      "small risky",
    );
  /** @type {import("../listing.js").ListColumn<typeof secrets[0]>[]} */
  const columns = [
    ["Made", (secret) => instant(secret["created-at"])],
    ["Expires", (secret) => (secret["expires-at"] ? instant(secret["expires-at"]) : "never")],
    ["Retire", ({ id }) => retire(id), "tools"],
  ];
  return card(
    "Secrets",
    await listing("Secrets", columns, chunksOf(secrets), "No secrets."),
    !name.includes(":") && rotate,
  );
}

/** @param {string} name */
export async function principalPage(name) {
  const path = `${PRINCIPALS}/${encodeURIComponent(name)}`;
  /** @type {Principal} */
  const principal = await get(path);
  const verb = principal.disabled ? "Enable" : "Disable";
  const tools = [
    link(withQuery("#/audit", { principal: name }), "What it did"),
    actionButton(`${verb}…`, {
      title: `${verb} ${name}`,
      explanation: principal.disabled
        ? "It can sign in again."
        : "Its tokens end, and it cannot sign in. Its grants stay.",
      verb,
      destructive: !principal.disabled,
      call: () => ({ method: "PUT", path, body: { disabled: !principal.disabled } }),
      done: `${verb}d.`,
    }),
    actionButton(
      "Delete…",
      {
        title: `Delete ${name}`,
        explanation: "Its secrets, grants and memberships are deleted for good. What it owns stays, without an owner.",
        verb: "Delete",
        destructive: true,
        call: () => ({ method: "DELETE", path }),
        next: () => "#/principals",
        done: `Deleted ${name}.`,
      },
      "risky",
    ),
  ];
  /** @type {import("../listing.js").ListColumn<{name: string}>[]} */
  const roleColumns = [["Name", (role) => link(`#/roles/${encodeURIComponent(role.name)}`, role.name), "wide"]];
  return [
    heading(name, {
      above: links("Breadcrumbs", [["#/principals", "Principals", false]], "crumbs"),
      beside: marks(principal),
      tools,
    }),
    sideBySide(
      await secretsCard(principal, path),
      card(
        "Roles",
        later(() => listing("Roles", roleColumns, pagesOf(`${path}/roles`, "roles"), "No roles.")),
      ),
    ),
    card("Grants", grantList({ principal: name })),
    card("Owns", ownedList(name)),
  ];
}
