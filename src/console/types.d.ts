// The parts of the APIs' replies that the console reads. openapi/ has them whole.

/** A 64-bit integer: a string of its digits if a number could not hold it. */
type Long = number | string;
type Texts = Record<string, string>;
type Child = Node | string | number | false | null | undefined | Child[];
type Kind = "server" | "warehouse" | "namespace" | "table" | "view" | "function";
type Privilege = "describe" | "read" | "write" | "create" | "manage";

/** An object's name. With no field it is the server. */
interface Place {
  warehouse?: string;
  namespace?: string[];
  table?: string;
  view?: string;
  function?: string;
}

interface Call {
  method: string;
  path: string;
  body?: unknown;
}

interface Ways {
  required: boolean;
  "client-credentials": boolean;
  issuers: string[];
}

interface Caller {
  name: string;
  roles: string[];
  administrator: boolean;
}

interface Warehouse {
  name: string;
  location?: string;
  "extra-locations"?: string[];
  storage?: Record<string, unknown>;
  "purge-grace-seconds"?: number;
  "scan-planning-mode"?: string;
}

interface Principal {
  name: string;
  "client-id"?: string;
  "created-at": string;
  disabled?: boolean;
  "trusted-engine"?: boolean;
  secrets: { id: string; "created-at": string; "expires-at"?: string }[];
}

/** Or an ownership, in the answer to a check. */
interface Grant extends Place {
  principal?: string;
  role?: string;
  owner?: string;
  privilege?: Privilege;
}

interface AuditEvent extends Place {
  time: string;
  kind: string;
  caller: string;
  engine?: string;
  from?: Place;
  [detail: string]: unknown;
}

type IcebergType =
  | string
  | { type: "struct"; fields: Column[] }
  | { type: "list"; element: IcebergType; "element-id": number; "element-required": boolean }
  | {
      type: "map";
      key: IcebergType;
      "key-id": number;
      value: IcebergType;
      "value-id": number;
      "value-required": boolean;
    };

interface Column {
  id: number;
  name: string;
  type: IcebergType;
  required: boolean;
  doc?: string;
  "write-default"?: unknown;
}

interface Schema {
  "schema-id": number;
  "identifier-field-ids"?: number[];
  fields: Column[];
}

interface Snapshot {
  "snapshot-id": Long;
  "parent-snapshot-id"?: Long;
  "sequence-number"?: Long;
  "timestamp-ms": number;
  "manifest-list"?: string;
  summary?: Texts;
}

interface Transformed {
  "source-id": number;
  transform: string;
  direction?: string;
  "null-order"?: string;
}

interface TableMetadata {
  "format-version": number;
  "table-uuid": string;
  location: string;
  "last-updated-ms": number;
  schemas: Schema[];
  "current-schema-id": number;
  "partition-specs": { "spec-id": number; fields: Transformed[] }[];
  "default-spec-id": number;
  "sort-orders": { "order-id": number; fields: Transformed[] }[];
  "default-sort-order-id": number;
  properties?: Texts;
  snapshots?: Snapshot[];
  refs?: Record<string, { "snapshot-id": Long; type: "branch" | "tag" }>;
}

interface SqlVersion {
  "version-id": number;
  "timestamp-ms": number;
  representations: { dialect?: string; sql?: string }[];
}

interface ViewMetadata {
  location: string;
  schemas: Schema[];
  "current-version-id": number;
  versions: (SqlVersion & { "schema-id": number; "default-namespace": string[]; summary: Texts })[];
  properties?: Texts;
}

interface FunctionMetadata {
  doc?: string;
  properties?: Texts;
  definitions: {
    parameters: { name: string; type: IcebergType }[];
    "return-type": IcebergType;
    "current-version-id": number;
    versions: SqlVersion[];
    doc?: string;
  }[];
}

interface Sizes {
  count: Long;
  bytes: Long;
}

interface Figures {
  score?: number;
  advice?: { problem: string; remedy?: string; message: string }[];
  "data-files"?: Sizes & { records: Long; small: Sizes };
  "delete-files"?: Sizes;
  "file-sizes"?: (Sizes & { "from-bytes": number })[];
  manifests?: Sizes;
  partitions?: { count: Long; "to-compact": Long };
  snapshots?: Sizes;
}

interface Health extends Figures {
  commits: { "last-day": number };
  scans: { reported: number; planned: number };
  "worst-partitions"?: {
    partition: Record<string, unknown> | null;
    "needs-compaction": boolean;
    "data-files": Long;
    "small-files": Long;
    "delete-files": Long;
    records: Long;
  }[];
}

interface ListedHealth extends Figures, Place {
  error?: string;
}

interface Job extends Place {
  id: string;
  type: string;
  state: string;
  "created-at": string;
  "run-after": string;
  "finished-at"?: string;
  attempts: number;
  "deleted-files": Long;
  message?: string;
  "dry-run"?: boolean;
  "requested-by"?: string;
  worker?: string;
  options?: Record<string, unknown>;
  progress?: { phase: string; done: number; total?: number };
  result?: Record<string, Long | string[]>;
}

type JobOptions = Record<string, Long | boolean>;

interface Policy {
  hours?: { from: string; to: string; "time-zone"?: string };
  "max-concurrent-jobs"?: number;
  [jobType: string]: unknown;
}

interface Version {
  version: number;
  restorable: boolean;
  time?: string;
  kind?: string;
  caller?: string;
  engine?: string;
  "snapshot-id"?: Long;
  "restored-version"?: number;
}

interface Dropped extends Place {
  id: string;
  "dropped-at": string;
  "dropped-by"?: string;
  until: string;
  "purge-pending": boolean;
}

interface Recovery extends Place {
  outcome: string;
  reason?: string;
  undropped?: boolean;
  adopted?: boolean;
  "renamed-from"?: Place;
  changes?: Record<string, { from: Long; to: Long } | string[] | number>;
  "lost-refs"?: string[];
}
