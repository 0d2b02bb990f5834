// The bar at the top of every page.
import { fill, h, region } from "./dom.js";
import { form } from "./form.js";
import { withQuery } from "./place.js";
import { session, signOut } from "./session.js";
import { button, links, show } from "./widgets.js";

const THEME = "serac.theme";
const SECTIONS = [
  { path: "", title: "Catalog", covers: ["warehouses", "search"] },
  { path: "jobs", title: "Jobs", administrative: true },
  { path: "audit", title: "Audit trail" },
  { path: "principals", title: "Principals", administrative: true },
  { path: "roles", title: "Roles", administrative: true },
  { path: "access", title: "Access" },
];

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  if (root.dataset.theme === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, root.dataset.theme);
}

/** @param {string} value */
function searchBox(value) {
  const input = h("input", {
    type: "search",
    id: "search",
    value,
    "aria-label": "Search",
    placeholder: "Search by name  ( / )",
    required: true,
  });
  const box = form(() => show(withQuery("#/search", { q: input.value.trim() })), input);
  box.role = "search";
  return box;
}

/** @param {string} section @param {string} searched */
export function drawBar(section, searched) {
  const { caller, ways } = session;
  const offered = SECTIONS.filter((each) => caller?.administrator || !each.administrative);
  const leave = () => {
    signOut();
    show();
  };
  fill(
    region("bar"),
    button("Skip to the page", () => region("page").focus(), "skip"),
    h("a", { class: "brand", href: "#/" }, h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), "Serac"),
    caller && [
      links(
        "Sections",
        offered.map(({ path, title, covers = [] }) => [`#/${path}`, title, [path, ...covers].includes(section)]),
        "sections",
      ),
      searchBox(searched),
    ],
    h(
      "div",
      { class: "row user" },
      caller && h("span", { class: "muted" }, caller.name),
      h(
        "button",
        { type: "button", class: "quiet", "aria-label": "Switch between light and dark", onclick: switchTheme },
        h("span", { class: "half" }),
      ),
      caller && ways?.required && button("Sign out", leave, "quiet"),
    ),
  );
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";

addEventListener("keydown", (event) => {
  if (
    event.key !== "/" ||
    event.ctrlKey ||
    event.metaKey ||
    document.activeElement?.closest("input, textarea, select, dialog")
  )
    return;
  event.preventDefault();
  document.getElementById("search")?.focus();
});
