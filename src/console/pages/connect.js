// Settings to paste into each engine.
import { ROOT } from "../http.js";
import { addressOf } from "../place.js";
import { session } from "../session.js";
import { card, codeBlock, link, links, note } from "../widgets.js";

const ICEBERG = "1.12.0";
const URI = ROOT.slice(0, -1);
const TOKENS = `${ROOT}v1/oauth/tokens`;
const CREDENTIAL = "CLIENT-ID:CLIENT-SECRET";

/** @type {Texts} Iceberg's jar with the store's client. */
const BUNDLES = {
  s3: "aws",
  s3a: "aws",
  s3n: "aws",
  abfs: "azure",
  abfss: "azure",
  wasb: "azure",
  wasbs: "azure",
  gs: "gcp",
};

/** @typedef {Warehouse & {bundle?: string, signsIn: boolean}} Target */

/** @param {Target} target */
const restSettings = ({ name, signsIn }) =>
  Object.entries({
    uri: URI,
    warehouse: name,
    ...(signsIn && { credential: CREDENTIAL, "oauth2-server-uri": TOKENS }),
  });

/** @param {Target} target */
const javaSettings = (target) => [
  ...restSettings(target),
  ["header.X-Iceberg-Access-Delegation", "vended-credentials"],
];

/** @param {Target} target */
function trinoFiles({ bundle, storage = {} }) {
  const endpoint = storage["client-endpoint"] ?? storage.endpoint;
  if (bundle !== "aws") return ["# Add Trino's settings for the warehouse's file system."];
  const offAws = endpoint
    ? [`s3.endpoint=${endpoint}`, `s3.path-style-access=${storage["path-style-access"] ?? true}`]
    : [];
  return ["fs.s3.enabled=true", `s3.region=${storage.region ?? "us-east-1"}`, ...offAws];
}

/** @type {[name: string, where: string, lines: (target: Target) => (string | false)[]][]} */
const ENGINES = [
  [
    "Spark",
    "In spark-defaults.conf, for Spark 4.1.",
    (target) => [
      // Whoever only holds something inside a warehouse is not told its store.
      !target.location && "# Add the bundle for the warehouse's store, such as iceberg-aws-bundle.",
      `spark.jars.packages=org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:${ICEBERG}` +
        (target.bundle ? `,org.apache.iceberg:iceberg-${target.bundle}-bundle:${ICEBERG}` : ""),
      "spark.sql.extensions=org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
      "spark.sql.catalog.serac=org.apache.iceberg.spark.SparkCatalog",
      "spark.sql.catalog.serac.type=rest",
      target.signsIn && "spark.sql.catalog.serac.rest.auth.type=oauth2",
      ...javaSettings(target).map(([key, value]) => `spark.sql.catalog.serac.${key}=${value}`),
    ],
  ],
  [
    "Trino",
    "In etc/catalog/serac.properties.",
    (target) => [
      "connector.name=iceberg",
      "iceberg.catalog.type=rest",
      `iceberg.rest-catalog.uri=${URI}`,
      `iceberg.rest-catalog.warehouse=${target.name}`,
      target.signsIn && "iceberg.rest-catalog.security=OAUTH2",
      target.signsIn && `iceberg.rest-catalog.oauth2.credential=${CREDENTIAL}`,
      target.signsIn && `iceberg.rest-catalog.oauth2.server-uri=${TOKENS}`,
      "iceberg.rest-catalog.vended-credentials-enabled=true",
      "iceberg.rest-catalog.nested-namespace-enabled=true",
      ...trinoFiles(target),
    ],
  ],
  [
    "Flink",
    "In the SQL client, with Iceberg's runtime and the store's bundle on the class path.",
    (target) => [
      "CREATE CATALOG serac WITH (",
      [["type", "iceberg"], ["catalog-type", "rest"], ...javaSettings(target)]
        .map(([key, value]) => `  '${key}' = '${value}'`)
        .join(",\n"),
      ");",
    ],
  ],
  [
    "PyIceberg",
    "After pip install 'pyiceberg[pyarrow,pyiceberg-core]'.",
    (target) => [
      "from pyiceberg.catalog import load_catalog",
      "",
      `catalog = load_catalog("serac", **${JSON.stringify({ type: "rest", ...Object.fromEntries(restSettings(target)) }, null, 4)})`,
    ],
  ],
  [
    "DuckDB",
    "It installs its iceberg extension on first use.",
    ({ name, signsIn }) => [
      signsIn &&
        `CREATE SECRET serac (TYPE iceberg, CLIENT_ID 'CLIENT-ID', CLIENT_SECRET 'CLIENT-SECRET',\n  OAUTH2_SERVER_URI '${TOKENS}');`,
      `ATTACH '${name}' AS serac (TYPE iceberg, ENDPOINT '${URI}', ${signsIn ? "SECRET serac" : "AUTHORIZATION_TYPE 'none'"});`,
    ],
  ],
];

/** @param {Warehouse} warehouse @param {URLSearchParams} query */
export function connectTab(warehouse, query) {
  const place = { warehouse: warehouse.name };
  const target = {
    ...warehouse,
    bundle: BUNDLES[warehouse.location?.split(":")[0] ?? ""],
    signsIn: Boolean(session.ways?.required),
  };
  const [engine, where, lines] = ENGINES.find(([name]) => name === query.get("engine")) ?? ENGINES[0];
  const settings = lines(target)
    .filter((line) => line !== false)
    .join("\n");
  const principal = session.caller?.administrator ? link("#/principals", "principal") : "principal";
  const credential = [
    " The client id and secret are those of a ",
    principal,
    " with ",
    link(addressOf(place, "access"), "access"),
    " here.",
  ];
  return card(
    "Connect an engine",
    [note(where, target.signsIn && credential), codeBlock(settings, `Settings for ${engine}`)],
    links(
      "Engines",
      ENGINES.map(([name]) => [`${addressOf(place, "connect")}?engine=${name}`, name, name === engine]),
    ),
  );
}
