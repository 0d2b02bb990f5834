// Who has access to an object, and why.
import { actionButton, curlDetails } from "../action.js";
import { accessCheck, get, may, pagesOf } from "../api.js";
import { fill, h } from "../dom.js";
import { asChoices, form, inputs, submit } from "../form.js";
import { listing } from "../listing.js";
import { fullName, kindOf, lineage, MANAGEMENT, managementPath, placeOf, queryOf } from "../place.js";
import { sendSignedIn, session } from "../session.js";
import { badge, card, facts, failure, heading, later, muted, note, placeLink, row } from "../widgets.js";
import { OBJECT_COLUMNS } from "./search.js";

const GRANTS = `${MANAGEMENT}/grants`;

/** @type {[Privilege, string][]} */
const PRIVILEGES = [
  ["describe", "describe: see it and its metadata"],
  ["read", "read: also read its data"],
  ["write", "write: also change its data"],
  ["create", "create: see it, and create in it"],
  ["manage", "manage: everything, drops and grants too"],
];

/** @param {Place} place */
const objectLink = (place) =>
  place.warehouse ? placeLink(place, `${kindOf(place)} ${fullName(place)}`, "access") : "the server";

/** @param {Grant} grant */
const holderOf = ({ principal, role }) => (role ? `the role ${role}` : principal);

/** @param {Grant} grant */
const revokeButton = (grant) =>
  actionButton(
    "Revoke…",
    {
      title: `Revoke ${grant.privilege} on ${fullName(grant)}`,
      explanation: `From the next request, ${holderOf(grant)} no longer has this grant. Storage credentials that were handed out work until they expire.`,
      verb: "Revoke",
      destructive: true,
      call: () => ({ method: "POST", path: `${GRANTS}/revoke`, body: grant }),
      done: "Revoked.",
    },
    "small risky",
  );

/** @type {import("../listing.js").ListColumn<Grant>[]} */
const COLUMNS = [
  ["Holder", ({ principal, role }) => row(principal ?? role, role && badge("role")), "wide"],
  ["Privilege", ({ privilege }) => badge(privilege, privilege === "manage" ? "warn" : "info")],
  ["On", objectLink, "wide"],
  ["Revoke", revokeButton, "tools"],
];

/** @param {Parameters<typeof pagesOf>[2]} filter */
export const grantList = (filter) =>
  later(() => listing("Grants", COLUMNS, pagesOf(GRANTS, "grants", filter), "No grants."));

/** @param {string} principal */
export function ownedList(principal) {
  const path = `${MANAGEMENT}/principals/${encodeURIComponent(principal)}/owned`;
  return later(() => listing("Owned objects", OBJECT_COLUMNS, pagesOf(path, "objects"), "Nothing."));
}

/** @param {Place} place */
const grantButton = (place) =>
  actionButton(
    "Grant…",
    {
      title: `Grant a privilege on ${fullName(place)}`,
      explanation: "It also holds for all that lies below.",
      verb: "Grant",
      fields: [
        { name: "kind", label: "To a", choices: asChoices(["principal", "role"]) },
        {
          name: "name",
          label: "Name",
          required: true,
          hint: "An issuer's users and groups begin with its name, as in okta:ana.",
        },
        { name: "privilege", label: "Privilege", choices: PRIVILEGES, value: "read" },
      ],
      call: ({ kind, name, privilege }) => ({
        method: "POST",
        path: GRANTS,
        body: { [kind]: name, privilege, ...placeOf(place) },
      }),
      done: "Granted.",
    },
    "primary",
  );

/** @param {Place} place @param {boolean} manages */
async function ownerCard(place, manages) {
  const path = `${managementPath(place)}/owner`;
  const { owner } = await get(path);
  const change = actionButton("Change…", {
    title: `Change the owner of ${fullName(place)}`,
    explanation: "The new owner can manage it. The old one keeps only what grants give them.",
    verb: "Change the owner",
    destructive: true,
    fields: [{ name: "owner", label: "New owner", required: true }],
    call: (body) => ({ method: "PUT", path, body }),
    done: "The owner is changed.",
  });
  return card("Owner", h("p", { class: "padded" }, owner ?? muted("Its owner was deleted.")), manages && change);
}

/** Those on the object, and those above it that the user may list. @param {Place} place */
async function grantsCard(place) {
  const levels = [{}, ...lineage(place)].reverse();
  const allowed = await Promise.all(levels.map((level) => may("manage", level)));
  let unread = levels
    .filter((_, index) => allowed[index])
    .map((level) => pagesOf(GRANTS, "grants", level.warehouse ? queryOf(level) : { server: "true" }));
  async function next() {
    const pages = await Promise.all(unread.map((read) => read()));
    unread = unread.filter((_, index) => pages[index].more);
    return { rows: pages.flatMap((page) => page.rows), more: unread.length > 0 };
  }
  const rest = allowed.includes(false)
    ? "Grants further up are listed for those who manage there."
    : place.namespace && "The owners of the namespaces above can manage it too.";
  return card(
    "Grants, here and above",
    [await listing("Grants", COLUMNS, next, "No grants."), rest && note(rest)],
    grantButton(place),
  );
}

/** @param {string} who @param {string} privilege @param {{allowed: boolean, through: Grant[], disabled?: boolean}} answer */
function explain(who, privilege, { allowed, through, disabled }) {
  const reasons = through.map((way) =>
    h("li", {}, way.owner ? `${way.owner} owns ` : `${holderOf(way)} has ${way.privilege} on `, objectLink(way)),
  );
  const without = disabled
    ? ", being disabled."
    : allowed
      ? ", as the administrator."
      : ". No grant or ownership gives it.";
  return [
    h(
      "p",
      {},
      allowed ? badge("Yes", "good") : badge("No", "bad"),
      ` ${who} ${allowed ? "may" : "may not"} ${privilege}${allowed && reasons.length ? ", because:" : without}`,
    ),
    allowed && reasons.length > 0 && h("ul", {}, reasons),
  ];
}

/** @param {Place} place @param {boolean} manages */
function whyCard(place, manages) {
  const { element, values } = inputs([
    { name: "principal", label: "Principal", required: true, when: () => manages },
    {
      name: "groups",
      label: "Its groups at the issuer",
      placeholder: "okta:analysts, okta:staff",
      when: ({ principal = "" }) => principal.includes(":"),
    },
    { name: "privilege", label: "Privilege", choices: PRIVILEGES },
  ]);
  const answer = h("div", { class: "stack", "aria-live": "polite" });
  async function check() {
    const { principal, groups, privilege } = values();
    const call = accessCheck(/** @type {Privilege} */ (privilege), place);
    Object.assign(call.body, {
      principal,
      groups: groups ? groups.split(",").map((group) => group.trim()) : undefined,
    });
    fill(
      answer,
      await sendSignedIn(call).then((reply) => explain(principal ?? "You", privilege, reply), failure),
      curlDetails(call),
    );
  }
  return card(
    manages ? "Why can a principal see this?" : "Why can I see this?",
    h("div", { class: "inline" }, form(check, element, row(submit("Explain", "")), answer)),
  );
}

/** @param {Place} place @param {boolean} manages */
export function accessTab(place, manages, describes = true) {
  return Promise.all([
    place.namespace && describes && ownerCard(place, manages),
    manages && grantsCard(place),
    whyCard(place, manages),
  ]);
}

export async function accessPage() {
  const { name = "", roles = [], administrator = false } = session.caller ?? {};
  if (administrator) {
    const all = [grantList({}), note("To grant on a warehouse, namespace or table, open its Access tab.")];
    return [heading("Access"), card("All grants", all, grantButton({})), whyCard({}, true)];
  }
  const own = (/** @type {Texts} */ filter) =>
    later(() => listing("Grants", COLUMNS.slice(0, -1), pagesOf(GRANTS, "grants", filter), "No grants."));
  return [
    heading("Your access"),
    card(
      "You",
      facts([
        ["Name", name],
        ["Roles", roles.join(", ") || "none"],
      ]),
    ),
    card("Owned by you", ownedList(name)),
    card("Granted to you", own({ principal: name })),
    roles.map((role) => card(`Granted to the role ${role}`, own({ role }))),
  ];
}
