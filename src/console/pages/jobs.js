// Lists of jobs, and one job. Both follow the server while they are shown.
import { actionButton } from "../action.js";
import { get, pagesOf } from "../api.js";
import { fill, h } from "../dom.js";
import { ago, bytes, count, instant, sentence } from "../format.js";
import { listing } from "../listing.js";
import { addressOf, fullName, MANAGEMENT, managementPath, withQuery } from "../place.js";
import {
  badge,
  card,
  codeBlock,
  facts,
  failure,
  heading,
  later,
  link,
  links,
  muted,
  note,
  placeLink,
  row,
  sideBySide,
  tiles,
} from "../widgets.js";
import { describeOptions, JOB_TYPES, runJobButton } from "./job-types.js";

const JOB_POLL_MS = 1000;
const LIST_POLL_MS = 2000;

/** @type {Record<string, Parameters<typeof badge>[1]>} */
const TONES = { queued: "", running: "info", succeeded: "good", failed: "bad", cancelled: "warn" };

/**
 * Draws again whenever what it reads has changed, until it leaves the page.
 * @template T
 * @param {() => Promise<T>} read
 * @param {(value: T) => Promise<Child>} draw
 * @param {number} intervalMs
 * @param {(value: T) => boolean} isOver
 */
async function live(read, draw, intervalMs, isOver) {
  let value = await read();
  const content = h("div", { class: "later" }, await draw(value));
  const problem = h("div", { "aria-live": "polite" });
  const schedule = () =>
    setTimeout(() => content.isConnected && !isOver(value) && poll().finally(schedule), intervalMs);
  async function poll() {
    if (document.hidden) return;
    try {
      const next = await read();
      if (JSON.stringify(next) !== JSON.stringify(value) && !isOver(value)) redraw(content, await draw((value = next)));
      fill(problem);
    } catch (error) {
      if (!problem.firstChild) fill(problem, failure(error));
    }
  }
  schedule();
  return [problem, content];
}

/** Keeps a keyboard's place. @param {HTMLElement} holder @param {Child} content */
function redraw(holder, content) {
  const stops = () => /** @type {HTMLElement[]} */ ([...holder.querySelectorAll("a, button, [tabindex]")]);
  const focused = stops().find((stop) => stop === document.activeElement);
  fill(holder, content);
  stops()
    .find((stop) => stop.cloneNode().isEqualNode(focused?.cloneNode() ?? null))
    ?.focus({ preventScroll: true });
}

/** @param {Job} job */
const stateOf = (job) => row(badge(job.state, TONES[job.state]), job["dry-run"] && badge("dry run"));

/** @param {Job} job */
function progressOf({ state, progress }) {
  if (state !== "running" || !progress) return undefined;
  const { phase, done, total } = progress;
  return row(
    h("progress", { "aria-label": phase, value: total && done, max: total }),
    `${phase}: ${count(done)}${total ? ` of ${count(total)}` : ""}`,
  );
}

/** @param {Job} job @returns {[string, string][]} */
function figuresOf({ result, "deleted-files": deleted, type }) {
  const figures = Object.entries(result ?? (type === "purge" ? { "deleted-files": deleted } : {}));
  return figures.flatMap(([name, value]) =>
    typeof value === "object" ? [] : [[sentence(name), name.includes("bytes") ? bytes(value) : count(value)]],
  );
}

/** @param {Job} job */
const outcomeOf = (job) =>
  progressOf(job) ??
  muted(
    job.message ??
      figuresOf(job)
        .filter(([, value]) => parseFloat(value))
        .slice(0, 2)
        .map((pair) => pair.join(": "))
        .join(", "),
  );

/** @param {Place} place @param {URLSearchParams} query */
export function jobsCard(place, query) {
  const state = query.get("state") ?? "";
  const path = place.table ? `${managementPath(place)}/jobs` : `${MANAGEMENT}/jobs`;
  /** @type {import("../listing.js").ListColumn<Job>[]} */
  const columns = [
    ["Job", (job) => link(`#/jobs/${job.id}`, sentence(job.type))],
    ["State", stateOf],
    ["Progress or result", outcomeOf, "wide"],
    ["Asked by", (job) => job["requested-by"] ?? muted(job.type === "purge" ? "a drop" : "a policy")],
    ["Queued", (job) => ago(job["created-at"])],
  ];
  if (!place.table) columns.splice(1, 0, ["Table", (job) => placeLink(job), "wide"]);

  // Once somebody reads on past the first page, the list holds still.
  let isPaging = false;
  const read = () => {
    const pages = pagesOf(path, "jobs", { state, warehouse: place.table ? "" : place.warehouse });
    return pages().then((first) => ({ first, pages }));
  };
  /** @param {Awaited<ReturnType<typeof read>>} value */
  const draw = ({ first, pages }) => {
    const unread = [first];
    const next = async () => {
      isPaging = !unread.length;
      return unread.pop() ?? pages();
    };
    return listing("Jobs", columns, next, "No jobs.");
  };
  const address = addressOf(place, place.warehouse ? "maintenance" : "jobs");
  const filter = links(
    "States",
    ["", ...Object.keys(TONES)].map((each) => [
      withQuery(address, { state: each }),
      sentence(each || "all"),
      each === state,
    ]),
  );
  const run =
    place.table &&
    h(
      "div",
      { class: "row padded" },
      muted("Run now:"),
      JOB_TYPES.map(({ name }) => runJobButton(place, name)),
    );
  return card("Jobs", [run, later(() => live(read, draw, LIST_POLL_MS, () => isPaging))], filter);
}

/** @param {URLSearchParams} query */
export const jobsPage = async (query) => [heading("Jobs"), jobsCard({}, query)];

/** @param {Job} job */
async function drawJob(job) {
  const cancel =
    !job["finished-at"] &&
    job.type !== "purge" &&
    actionButton(
      "Cancel the job…",
      {
        title: "Cancel the job",
        explanation: "It stops at its next step. What it has done stays done.",
        verb: "Stop it",
        destructive: true,
        call: () => ({ method: "POST", path: `${MANAGEMENT}/jobs/${job.id}/cancel` }),
      },
      "risky",
    );
  const details = facts([
    ["Table", placeLink(job, undefined, "maintenance")],
    ["Progress", progressOf(job)],
    ["Message", job.message],
    ["Asked by", job["requested-by"]],
    ["Worker", job.worker],
    ["Queued", instant(job["created-at"])],
    ["Begins after", job.state === "queued" && instant(job["run-after"])],
    ["Finished", job["finished-at"] && instant(job["finished-at"])],
    ["Attempts", job.attempts],
    ...describeOptions(job.type, job.options ?? {}),
  ]);
  const sample = job.result?.sample;
  const figures = figuresOf(job);
  return [
    heading(sentence(job.type), { above: muted(fullName(job)), beside: stateOf(job), tools: cancel }),
    job["dry-run"] && note("A dry run changes nothing. Its figures are what the job would do."),
    figures.length > 0 && tiles(figures),
    sideBySide(
      card("Details", details),
      Array.isArray(sample) && card("Some of the files", codeBlock(sample.join("\n"), "Files")),
    ),
  ];
}

/** @param {string} id */
export const jobPage = (id) =>
  live(
    () => get(`${MANAGEMENT}/jobs/${encodeURIComponent(id)}`),
    drawJob,
    JOB_POLL_MS,
    (job) => Boolean(job["finished-at"]),
  );
