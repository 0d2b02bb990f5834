// The policy that holds for an object, and editing the object's own part of it.
import { actionButton } from "../action.js";
import { get, requireUnchanged } from "../api.js";
import { h } from "../dom.js";
import { duration, sentence } from "../format.js";
import { grid } from "../listing.js";
import { fullName, kindOf, managementPath } from "../place.js";
import { badge, card, facts, muted, placeLink, row } from "../widgets.js";
import { describeOptions, INTERVAL, JOB_TYPES, optionFields, readOptions } from "./job-types.js";

/** @param {Policy} policy @param {string} type */
const sectionOf = (policy, type) => /** @type {JobOptions | undefined} */ (policy[type]);

/** @param {Place} place */
const pathOf = (place) => `${managementPath(place)}/policy`;

/** An age past 2^53 was read as text. Either means for ever. @param {string} name @param {unknown} value */
const asNumber = (name, value) => (name.endsWith("-ms") && typeof value === "string" ? Number.MAX_SAFE_INTEGER : value);

/** An empty policy is removed. @param {Place} place @param {Policy} policy @returns {Call} */
const save = (place, policy) =>
  Object.values(policy).some((part) => part !== undefined)
    ? { method: "PUT", path: pathOf(place), body: JSON.parse(JSON.stringify(policy), asNumber) }
    : { method: "DELETE", path: pathOf(place) };

/** @param {Place} place @param {Policy} own @param {import("./job-types.js").JobType} type */
function sectionButton(place, own, type) {
  const section = sectionOf(own, type.name);
  const options = [INTERVAL, ...type.options];
  const state = !section ? "" : section.enabled === false ? "off" : section.enabled ? "on" : "options";
  /** @type {[string, string][]} */
  const choices = [
    ["", "As inherited"],
    ["on", "On"],
    ["options", "On, unless it is turned off further up"],
    ["off", "Off"],
  ];
  return actionButton(
    "Edit…",
    {
      title: `${sentence(type.name)} in ${fullName(place)}`,
      explanation: `${type.does} While this is on, Serac does so unasked${place.table ? "" : ", in every table here"}.`,
      verb: "Save",
      destructive: type.deletes,
      fields: [
        { name: "state", label: "State", choices, value: state },
        ...optionFields(options, section).map((field) => ({
          ...field,
          when: (/** @type {Texts} */ values) => Boolean(values.state),
        })),
      ],
      check: () => requireUnchanged(pathOf(place), own),
      call: (values) => {
        const enabled = values.state === "options" ? undefined : values.state === "on";
        return save(place, {
          ...own,
          [type.name]: values.state ? { ...section, enabled, ...readOptions(options, values) } : undefined,
        });
      },
      done: "The policy is saved.",
    },
    "small",
  );
}

/** @param {Place} place @param {Policy} own */
function limitsButton(place, own) {
  return actionButton("Limits…", {
    title: `Limits on jobs in ${fullName(place)}`,
    explanation: "They hold for the jobs that policies queue. What is left empty is inherited.",
    verb: "Save",
    fields: [
      { name: "most", label: "Most jobs at once", type: "number", value: String(own["max-concurrent-jobs"] ?? "") },
      { name: "from", label: "Jobs begin from", type: "time", value: own.hours?.from },
      {
        name: "to",
        label: "Until",
        type: "time",
        value: own.hours?.to,
        required: true,
        when: ({ from }) => Boolean(from),
      },
      {
        name: "zone",
        label: "Time zone",
        value: own.hours?.["time-zone"] ?? "UTC",
        required: true,
        when: ({ from }) => Boolean(from),
      },
    ],
    check: () => requireUnchanged(pathOf(place), own),
    call: ({ most, from, to, zone }) =>
      save(place, {
        ...own,
        "max-concurrent-jobs": most ? Number(most) : undefined,
        hours: from ? { from, to, "time-zone": zone } : undefined,
      }),
    done: "The policy is saved.",
  });
}

/** @param {Place} place */
const removeButton = (place) =>
  actionButton(
    "Remove…",
    {
      title: `Remove the policy of ${fullName(place)}`,
      explanation: `The ${kindOf(place)} then has only what it inherits, which may delete more, or nothing at all.`,
      verb: "Remove",
      destructive: true,
      call: () => save(place, {}),
      done: "The policy is removed.",
    },
    "risky",
  );

/** @param {Place} place @param {string} why @param {boolean} manages */
function passedOverNote(place, why, manages) {
  const allow = actionButton(
    "Allow deletion…",
    {
      title: `Let Serac delete files of ${fullName(place)}`,
      explanation:
        "Policies, jobs and purges then delete in its locations. Be sure that no other catalog still uses them.",
      verb: "Allow",
      destructive: true,
      call: () => ({ method: "POST", path: `${managementPath(place)}/allow-deletion` }),
      done: "Policies now hold for this table.",
    },
    "small",
  );
  const cause =
    why === "adopted"
      ? "It was adopted, so another catalog may still write there."
      : "It shares its location with another table.";
  return h(
    "div",
    { class: "row padded" },
    badge("No policy runs here", "warn"),
    cause,
    manages && why === "adopted" && allow,
  );
}

/** @param {Place} place @param {boolean} manages */
export async function policyCard(place, manages) {
  const path = pathOf(place);
  /** @type {[Policy, {policy: Policy, sources: Place[], "passed-over"?: string}]} */
  const [own, { policy, sources, "passed-over": passedOver }] = await Promise.all([
    get(path),
    get(`${path}/effective`),
  ]);
  const rows = JOB_TYPES.map((type) => {
    const { enabled, "every-seconds": every, ...options } = sectionOf(policy, type.name) ?? {};
    return { type, enabled, every, options };
  });
  /** @type {import("../listing.js").ListColumn<typeof rows[0]>[]} */
  const columns = [
    ["Job", ({ type }) => sentence(type.name)],
    [
      "State",
      ({ type, enabled }) =>
        row(enabled ? badge("on", "good") : badge("off"), sectionOf(own, type.name) && muted("set here")),
    ],
    ["At most every", ({ enabled, every }) => enabled && duration(Number(every))],
    [
      "Options",
      ({ type, options }) =>
        describeOptions(type.name, options).map(([label, value]) => h("div", {}, muted(`${label}: `), value)),
      "wide",
    ],
    ["Edit", ({ type }) => manages && sectionButton(place, own, type), "tools"],
  ];
  const { hours } = policy;
  const limits = facts([
    ["Hours", hours ? `${hours.from} to ${hours.to}, ${hours["time-zone"]}` : "all day"],
    ["Jobs at once", policy["max-concurrent-jobs"] ?? "no limit of its own"],
    [
      "From the policies of",
      sources.length ? row(sources.map((source) => placeLink(source))) : "nothing, so no job runs unasked",
    ],
  ]);
  return card(
    "Policy",
    [passedOver && passedOverNote(place, passedOver, manages), grid("Policy", columns, rows), limits],
    manages && [limitsButton(place, own), Object.keys(own).length > 0 && removeButton(place)],
  );
}
