// Names of objects, and their paths. A page's address is its object's path in the management API.

const LEVEL_SEPARATOR = "\x1f";
const MEMBERS = /** @type {const} */ (["table", "view", "function"]);

export const MANAGEMENT = "management/v1";

/** @param {Place} place @returns {Kind} */
export function kindOf(place) {
  const outer = place.namespace ? "namespace" : place.warehouse ? "warehouse" : "server";
  return MEMBERS.find((kind) => place[kind]) ?? outer;
}

/** Without the other fields of a job, a grant or an event. @param {Place} named @returns {Place} */
export const placeOf = ({ warehouse, namespace, table, view, function: routine }) => ({
  warehouse,
  namespace,
  table,
  view,
  function: routine,
});

/** @param {Place} place */
const memberOf = (place) => place.table ?? place.view ?? place.function;

/** @param {Place} place */
export const nameOf = (place) => memberOf(place) ?? place.namespace?.at(-1) ?? place.warehouse ?? "the server";

/** @param {Place} place */
export const fullName = (place) =>
  [place.warehouse, place.namespace, memberOf(place)].flat().filter(Boolean).join(".") || nameOf(place);

/** From its warehouse down to itself. @param {Place} place @returns {Place[]} */
export function lineage(place) {
  const { warehouse, namespace = [] } = place;
  const spaces = namespace.map((_, level) => ({ warehouse, namespace: namespace.slice(0, level + 1) }));
  return warehouse ? [{ warehouse }, ...spaces, ...(memberOf(place) ? [place] : [])] : [];
}

/** @param {Place} place */
export const parentOf = (place) => lineage(place).at(-2) ?? {};

/** As a query names it. @param {Place} place */
export const queryOf = (place) => ({ ...placeOf(place), namespace: place.namespace?.join(LEVEL_SEPARATOR) });

/** @param {URLSearchParams} query @returns {Place} */
export function placeInQuery(query) {
  const { namespace, ...rest } = Object.fromEntries(query);
  return placeOf({ ...rest, namespace: namespace?.split(LEVEL_SEPARATOR) });
}

/** @param {Place} place */
function pathInWarehouse(place) {
  const member = memberOf(place);
  const space = place.namespace ? `/namespaces/${encodeURIComponent(place.namespace.join(LEVEL_SEPARATOR))}` : "";
  return (
    encodeURIComponent(place.warehouse ?? "") +
    space +
    (member ? `/${kindOf(place)}s/${encodeURIComponent(member)}` : "")
  );
}

/** @param {Place} place */
export const catalogPath = (place) => `v1/${pathInWarehouse(place)}`;

/** @param {Place} place */
export const managementPath = (place) => `${MANAGEMENT}/warehouses/${pathInWarehouse(place)}`;

/** @param {Place} place */
export function addressOf(place, tab = "") {
  return place.warehouse ? `#/warehouses/${pathInWarehouse(place)}${tab && "/"}${tab}` : `#/${tab}`;
}

/** @param {string[]} segments decoded, and past "warehouses" @returns {{place: Place, tab: string}} */
export function readAddress([warehouse, ...rest]) {
  /** @type {Place} */
  const place = { warehouse };
  if (rest[0] === "namespaces" && rest[1]) place.namespace = rest.splice(0, 2)[1].split(LEVEL_SEPARATOR);
  const kind = MEMBERS.find((each) => rest[0] === `${each}s`);
  if (kind && place.namespace && rest[1]) place[kind] = rest.splice(0, 2)[1];
  return { place, tab: rest.join("/") };
}

/** Leaves out what is empty. @param {string} path @param {Record<string, string | number | undefined>} parameters */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value || value === 0);
  const query = given.map(([name, value]) => `${name}=${encodeURIComponent(value ?? "")}`).join("&");
  return query ? `${path}?${query}` : path;
}
