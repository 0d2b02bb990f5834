// The types of job and their options, for running one and for policies.
import { actionButton } from "../action.js";
import { asChoices } from "../form.js";
import { bytes, duration, sentence } from "../format.js";
import { fullName, managementPath } from "../place.js";

/**
 * @typedef {{name: string, scale: number, show: (value: number) => string}} Unit
 * @typedef {{name: string, label: string, unit?: Unit, choices?: string[], type?: "text"}} Option
 * @typedef {{name: string, does: string, deletes?: boolean, options: Option[]}} JobType
 */

const DAYS_OF_MS = { name: "days", scale: 86400000, show: (/** @type {number} */ ms) => duration(ms / 1000) };
const DAYS = { name: "days", scale: 86400, show: duration };
const MEBIBYTES = { name: "MiB", scale: 2 ** 20, show: bytes };
/** No checkbox, because false and inherited differ. */
const FLAG = ["true", "false"];

/** @type {Option} */
export const INTERVAL = {
  name: "every-seconds",
  label: "Least time between jobs",
  unit: { name: "hours", scale: 3600, show: duration },
};
/** @type {Option} */
const FLINK_IDLE = { name: "flink-idle-seconds", label: "Longest outage of Flink", unit: DAYS };

/** @type {JobType[]} */
export const JOB_TYPES = [
  {
    name: "expire-snapshots",
    does: "Removes old snapshots, and deletes for good the files that only they reached. The table cannot go back to them.",
    deletes: true,
    options: [
      { name: "max-snapshot-age-ms", label: "Age of snapshots to keep", unit: DAYS_OF_MS },
      { name: "min-snapshots-to-keep", label: "Snapshots to keep at least" },
      { name: "max-ref-age-ms", label: "Age of branches and tags to keep", unit: DAYS_OF_MS },
      FLINK_IDLE,
    ],
  },
  {
    name: "remove-orphan-files",
    does: "Deletes for good the old files in the table's locations that it does not refer to.",
    deletes: true,
    options: [
      { name: "older-than-seconds", label: "Least age of an orphan", unit: DAYS },
      { name: "max-orphan-percent", label: "Most orphans, in percent of files" },
      FLINK_IDLE,
    ],
  },
  {
    name: "rewrite-manifests",
    does: "Merges small manifests and orders them by partition, in a new snapshot. No row changes.",
    options: [
      { name: "target-size-bytes", label: "Size of a manifest", unit: MEBIBYTES },
      { name: "rewrite-all", label: "Rewrite all manifests", choices: FLAG },
    ],
  },
  {
    name: "compact",
    does: "Has a Spark worker merge small data files and apply deletes. A row-level change at the same time may have to be repeated.",
    options: [
      { name: "strategy", label: "Strategy", choices: ["binpack", "sort", "zorder"] },
      { name: "sort-by", label: "Sort by", type: "text" },
      { name: "rewrite-all", label: "Rewrite all files", choices: FLAG },
    ],
  },
];

/** @param {Option[]} options @param {JobOptions} given @returns {import("../form.js").Field[]} */
export const optionFields = (options, given = {}) =>
  options.map(({ name, label, unit, choices, type }) => ({
    name,
    label: unit ? `${label}, in ${unit.name}` : label,
    type: type ?? (choices ? "text" : "number"),
    choices: choices && [["", "Inherited"], ...asChoices(choices)],
    placeholder: "Inherited",
    value: unit && name in given ? String(Number(given[name]) / unit.scale) : String(given[name] ?? ""),
  }));

/** One that was left empty is undefined. @param {Option[]} options @param {Texts} values */
export function readOptions(options, values) {
  /** @param {Option} option @param {string} text */
  const read = ({ unit, choices, type }, text) => {
    if (type || choices) return choices === FLAG ? text === "true" : text;
    return Math.min(Math.round(Number(text) * (unit?.scale ?? 1)), Number.MAX_SAFE_INTEGER);
  };
  return Object.fromEntries(
    options.map((option) => [option.name, values[option.name] ? read(option, values[option.name]) : undefined]),
  );
}

/** @param {string} typeName @param {Record<string, unknown>} given @returns {[string, string][]} */
export function describeOptions(typeName, given) {
  const options = JOB_TYPES.find((type) => type.name === typeName)?.options ?? [];
  return Object.entries(given).map(([name, value]) => {
    const option = options.find((each) => each.name === name);
    return [option?.label ?? sentence(name), option?.unit?.show(Number(value)) ?? String(value)];
  });
}

/** @param {Place} place @param {string} typeName */
export function runJobButton(place, typeName) {
  const type = JOB_TYPES.find(({ name }) => name === typeName);
  return (
    type &&
    actionButton(
      `${sentence(typeName)}…`,
      {
        title: `${sentence(typeName)}: ${fullName(place)}`,
        explanation: type.does,
        verb: "Run",
        destructive: type.deletes,
        fields: [
          ...optionFields(type.options),
          {
            name: "dry",
            label: "Dry run",
            type: "checkbox",
            value: String(type.deletes),
            hint: "Changes nothing, and says what the job would do.",
          },
        ],
        call: (values) => ({
          method: "POST",
          path: `${managementPath(place)}/jobs`,
          body: { type: typeName, "dry-run": Boolean(values.dry), ...readOptions(type.options, values) },
        }),
        next: (job) => `#/jobs/${job.id}`,
      },
      "small",
    )
  );
}
