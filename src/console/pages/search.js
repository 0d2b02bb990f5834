import { pagesOf } from "../api.js";
import { listing } from "../listing.js";
import { fullName, kindOf, MANAGEMENT, nameOf, parentOf } from "../place.js";
import { badge, card, empty, heading, later, muted, placeLink } from "../widgets.js";

/** @type {import("../listing.js").ListColumn<Place>[]} */
export const OBJECT_COLUMNS = [
  ["Name", (place) => placeLink(place, nameOf(place)), "wide"],
  ["Kind", (place) => badge(kindOf(place))],
  ["In", (place) => place.namespace && muted(fullName(parentOf(place))), "wide"],
];

/** @param {URLSearchParams} query */
export async function searchPage(query) {
  const q = query.get("q");
  if (!q) return [heading("Search"), empty("Type a part of a name above, such as “orders” or “sales.ord”.")];
  const found = () =>
    listing(
      "Results",
      OBJECT_COLUMNS,
      pagesOf(`${MANAGEMENT}/search`, "objects", { q }),
      "Nothing that you may see has such a name.",
    );
  return [heading("Search"), card(`Names like “${q}”`, later(found))];
}
