// Adding a warehouse, or changing one. The location's scheme decides which fields apply.
import { actionButton } from "../action.js";
import { get, requireUnchanged } from "../api.js";
import { asChoices } from "../form.js";
import { addressOf, MANAGEMENT, managementPath } from "../place.js";

const DAY_SECONDS = 86400;

/** @typedef {import("../form.js").Field & {parse?: (text: string) => unknown}} StorageField */

const asList = (/** @type {string} */ text) => text.split(/[\s,]+/).filter(Boolean);
const secret = /** @type {const} */ ({ type: "password", secret: true });

/** @param {string[]} values @returns {[string, string][]} */
const orDefault = (values) => [["", "The default"], ...asChoices(values)];

/** @param {string} identity @param {StorageField[]} fields @returns {StorageField[]} */
const withIdentity = (identity, ...fields) =>
  fields.map((field) => ({ ...field, required: true, when: (values) => values.identity === identity }));

/** The usual fields. A change keeps the others, which the API can set. @type {[RegExp, StorageField[]][]} */
const DRIVERS = [
  [
    /^s3[an]?:/i,
    [
      { name: "endpoint", label: "Endpoint", hint: "Empty for AWS.", placeholder: "http://minio:9000" },
      { name: "region", label: "Region", hint: "Needed on AWS." },
      {
        name: "identity",
        label: "Serac's identity",
        choices: asChoices(["keys", "web-identity", "container", "instance"]),
      },
      ...withIdentity(
        "keys",
        { name: "access-key-id", label: "Access key id" },
        { name: "secret-access-key", label: "Secret access key", ...secret },
      ),
      {
        name: "delegation",
        label: "Engines' access",
        choices: orDefault(["vended-credentials", "remote-signing", "none"]),
      },
      { name: "role-arn", label: "Role for engines", hint: "Needed to vend credentials on AWS." },
    ],
  ],
  [
    /^(abfs|wasb)s?:/i,
    [
      {
        name: "identity",
        label: "Serac's identity",
        choices: asChoices(["account-key", "service-principal", "workload-identity"]),
      },
      ...withIdentity("account-key", { name: "account-key", label: "Account key", ...secret }),
      ...withIdentity(
        "service-principal",
        { name: "tenant-id", label: "Tenant id" },
        { name: "client-id", label: "Client id" },
        { name: "client-secret", label: "Client secret", ...secret },
      ),
      {
        name: "authority-host",
        label: "Authority host",
        hint: "Empty for Azure's public cloud.",
        when: ({ identity }) => identity === "service-principal",
      },
      { name: "delegation", label: "Engines' access", choices: orDefault(["vended-credentials", "none"]) },
    ],
  ],
  [
    /^gs:/i,
    [
      { name: "identity", label: "Serac's identity", choices: asChoices(["service-account-key", "workload-identity"]) },
      ...withIdentity("service-account-key", {
        name: "service-account-key",
        label: "The key file's text",
        type: "textarea",
        secret: true,
      }),
      { name: "delegation", label: "Engines' access", choices: orDefault(["vended-credentials", "none"]) },
    ],
  ],
  [
    /^hdfs:/i,
    [
      { name: "name-nodes", label: "Name nodes' web addresses", required: true, parse: asList },
      { name: "data-nodes", label: "Data nodes", required: true, parse: asList },
      { name: "user", label: "User", hint: "Without Kerberos." },
      { name: "principal", label: "Kerberos principal" },
      { name: "keytab", label: "Keytab, in Base64", ...secret },
    ],
  ],
];

/** @param {string} location */
const fieldsAt = (location) => DRIVERS.find(([scheme]) => scheme.test(location))?.[1] ?? [];

/** @param {Texts} values @param {Warehouse} [old] */
function definition(values, old) {
  const fields = fieldsAt(values.location);
  const storage = fields === fieldsAt(old?.location ?? "") ? { ...old?.storage } : {};
  for (const { name, parse = String } of fields) storage[name] = values[name] ? parse(values[name]) : undefined;
  const grace = Math.round(Number(values.grace) * DAY_SECONDS);
  return {
    ...old,
    location: values.location,
    storage: fields.length ? storage : undefined,
    "purge-grace-seconds": grace,
  };
}

/** Serac takes a choice in any letter case, and infers a service principal. @param {StorageField} field @param {Warehouse["storage"]} storage */
function presentValue({ name, choices }, storage = {}) {
  const inferred = name === "identity" && storage["tenant-id"] ? "service-principal" : "";
  const text = String(storage[name] ?? inferred);
  return choices ? text.toLowerCase() : text;
}

/** A PUT would replace it. @param {string} name */
async function requireNew(name) {
  /** @type {{warehouses: Warehouse[]}} */
  const { warehouses } = await get(`${MANAGEMENT}/warehouses`);
  if (warehouses.some((each) => each.name === name)) throw new Error(`There is already a warehouse named ${name}.`);
}

/** @param {Warehouse} [old] */
export function warehouseButton(old) {
  const storageFields = DRIVERS.flatMap(([scheme, fields]) =>
    fields.map((field) => ({
      ...field,
      value: presentValue(field, old?.storage),
      when: (/** @type {Texts} */ values) => scheme.test(values.location) && (field.when?.(values) ?? true),
    })),
  );
  const graceDays = (old?.["purge-grace-seconds"] ?? 7 * DAY_SECONDS) / DAY_SECONDS;
  return actionButton(
    old ? "Change…" : "Add a warehouse…",
    {
      title: old ? `Change ${old.name}` : "Add a warehouse",
      explanation: old
        ? "Serac never shows a secret, so enter it again. A shorter grace period also brings waiting purges forward."
        : "Serac first checks that it can write, read and delete there.",
      verb: "Check and save",
      fields: [
        {
          name: "name",
          label: "Name",
          required: true,
          hint: "What engines give as their warehouse.",
          when: () => !old,
        },
        {
          name: "location",
          label: "Location",
          value: old?.location,
          required: true,
          placeholder: "s3://lake/prod",
          hint: "s3://, abfss://, gs://, hdfs:// or file://",
        },
        ...storageFields,
        {
          name: "grace",
          label: "Grace period, in days",
          type: "number",
          value: String(graceDays),
          required: true,
          hint: "How long a dropped table can come back.",
        },
      ],
      check: ({ name }) => (old ? requireUnchanged(managementPath({ warehouse: old.name }), old) : requireNew(name)),
      call: (values) => ({
        method: "PUT",
        path: managementPath({ warehouse: old?.name ?? values.name }),
        body: definition(values, old),
      }),
      next: (saved) => addressOf({ warehouse: saved.name }, old ? "settings" : "connect"),
      done: "The storage check passed, and the warehouse is saved.",
    },
    old ? "" : "primary",
  );
}
