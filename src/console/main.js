// Draws the page that the address names.
import { get } from "./api.js";
import { drawBar } from "./bar.js";
import { fill, region } from "./dom.js";
import { keepsDigits, Refusal, send } from "./http.js";
import { accessPage } from "./pages/access.js";
import { auditPage } from "./pages/audit.js";
import { functionPage } from "./pages/function.js";
import { homePage } from "./pages/home.js";
import { jobPage, jobsPage } from "./pages/jobs.js";
import { namespacePage } from "./pages/namespace.js";
import { principalPage, principalsPage } from "./pages/principals.js";
import { rolePage, rolesPage } from "./pages/roles.js";
import { searchPage } from "./pages/search.js";
import { signInPage } from "./pages/sign-in.js";
import { tablePage } from "./pages/table.js";
import { viewPage } from "./pages/view.js";
import { warehousePage } from "./pages/warehouse.js";
import { kindOf, MANAGEMENT, readAddress } from "./place.js";
import { hasToken, returnFromIssuer, session } from "./session.js";
import { button, failure, heading, link, loading, row } from "./widgets.js";

/** A page that comes sooner replaces the last one without a flicker. */
const PATIENCE_MS = 150;

const OBJECT_PAGES = {
  server: homePage,
  warehouse: warehousePage,
  namespace: namespacePage,
  table: tablePage,
  view: viewPage,
  function: functionPage,
};

/** @type {[section: string, (name: string, query: URLSearchParams, rest: string[]) => Promise<Child>][]} */
const SECTIONS = [
  ["", homePage],
  ["search", (_, query) => searchPage(query)],
  ["audit", (_, query) => auditPage(query)],
  ["access", accessPage],
  ["jobs", (id, query) => (id ? jobPage(id) : jobsPage(query))],
  ["principals", (name) => (name ? principalPage(name) : principalsPage())],
  ["roles", (name) => (name ? rolePage(name) : rolesPage())],
  ["warehouses", objectPage],
];

let latest = 0;

/** @param {string} warehouse @param {URLSearchParams} query @param {string[]} rest */
function objectPage(warehouse, query, rest) {
  const address = readAddress([warehouse, ...rest]);
  return OBJECT_PAGES[kindOf(address.place)]({ ...address, query });
}

/** @param {string} path @param {URLSearchParams} query @param {unknown} signInError */
async function pageAt(path, query, signInError) {
  if (!keepsDigits)
    throw new Error("This browser would round snapshot ids. Use Chrome 123, Firefox 135, Safari 18.4 or later.");
  const ways = (session.ways ??= await send({ method: "GET", path: `${MANAGEMENT}/sign-in` }));
  if (ways.required && !hasToken()) return signInPage(ways, signInError);
  session.caller = await get(`${MANAGEMENT}/whoami`);
  const [section = "", name = "", ...rest] = path.split("/").filter(Boolean).map(decodeURIComponent);
  const page = SECTIONS.find(([each]) => each === section)?.[1];
  if (!page) throw new Refusal(404, "The console has no such page.");
  return page(name, query, rest);
}

/** @param {unknown} error */
function errorPage(error) {
  const status = error instanceof Refusal ? error.status : 0;
  const title = status === 404 ? "Not found" : status === 403 ? "Not allowed" : "This page cannot be shown";
  return [
    heading(title),
    failure(
      error,
      row(
        button("Try again", () => draw()),
        link("#/", "Go to the catalog"),
      ),
    ),
  ];
}

/** @param {{signInError?: unknown, isNew?: boolean}} how */
async function draw({ signInError, isNew = false } = {}) {
  const [path, search] = location.hash.slice(1).split(/\?(.*)/);
  const query = new URLSearchParams(search);
  const turn = ++latest;
  const page = region("page");
  page.ariaBusy = "true";
  for (const dialog of document.querySelectorAll("dialog")) dialog.remove();
  const slow = setTimeout(() => turn === latest && fill(page, loading()), PATIENCE_MS);
  const content = await pageAt(path, query, signInError).catch(errorPage);
  clearTimeout(slow);
  if (turn !== latest) return;
  drawBar(path.split("/")[1] ?? "", query.get("q") ?? "");
  fill(page, content).ariaBusy = null;
  document.title = `${page.querySelector("h1")?.textContent} · Serac`;
  page.focus({ preventScroll: true });
  if (isNew) scrollTo(0, 0);
}

addEventListener("hashchange", () => draw({ isNew: true }));
addEventListener("refresh", () => draw());
addEventListener("signedout", (event) => draw({ signInError: /** @type {CustomEvent} */ (event).detail }));
returnFromIssuer().then(
  () => draw(),
  (signInError) => draw({ signInError }),
);
