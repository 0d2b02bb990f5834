// Charts. Their labels are HTML, so that they keep their size when the drawing stretches.
import { fill, h, svg } from "./dom.js";
import { instant } from "./format.js";

const WIDTH = 400;
const HEIGHT = 100;

/** @typedef {{time: number, value: number}} Point */

/** At most two points for each unit of width: its least and its greatest. @param {Point[]} points @param {(point: Point) => number} x */
function thinned(points, x) {
  const slots = [...Map.groupBy(points, (point) => Math.round(x(point))).values()];
  return slots.flatMap((slot) => {
    const sorted = slot.toSorted((a, b) => a.value - b.value);
    return slot.filter((point) => point === sorted[0] || point === sorted.at(-1));
  });
}

/** @param {string} title @param {Point[]} points at least two, oldest first @param {(value: number) => string} format */
export function timeChart(title, points, format) {
  const [first, last] = [points[0], points[points.length - 1]];
  const top = points.reduce((most, point) => Math.max(most, point.value), 0);
  const x = (/** @type {Point} */ point) => (WIDTH * (point.time - first.time)) / (last.time - first.time || 1);
  const y = (/** @type {Point} */ point) => HEIGHT * (1 - point.value / (top || 1));
  const shown = [...thinned(points, x), last];
  // A table stays as it is between commits, so the line goes in steps.
  const path = `M0 ${y(first)}` + shown.map((point) => `H${x(point).toFixed(1)}V${y(point).toFixed(1)}`).join("");
  const reading = h("strong", {}, format(last.value));
  const cursor = svg("line", { class: "cursor", y2: HEIGHT, visibility: "hidden" });

  /** @param {PointerEvent} event */
  function point(event) {
    const box = drawing.getBoundingClientRect();
    const at = (WIDTH * (event.clientX - box.left)) / box.width;
    const nearest = shown.reduce((a, b) => (Math.abs(x(b) - at) <= Math.abs(x(a) - at) ? b : a));
    cursor.setAttribute("transform", `translate(${x(nearest)})`);
    cursor.setAttribute("visibility", "visible");
    fill(reading, h("small", {}, instant(nearest.time)), format(nearest.value));
  }

  function leave() {
    cursor.setAttribute("visibility", "hidden");
    fill(reading, format(last.value));
  }

  const label = `${title}: from ${format(first.value)} to ${format(last.value)}, and at most ${format(top)}`;
  const drawing = svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": label,
      onpointermove: point,
      onpointerleave: leave,
    },
    svg("path", { class: "area", d: `${path}V${HEIGHT}H0z` }),
    svg("path", { class: "line", d: path }),
    cursor,
  );
  const axis = h("div", { class: "axis" }, h("span", {}, instant(first.time)), h("span", {}, instant(last.time)));
  return h(
    "figure",
    { class: "chart" },
    h("figcaption", {}, title, reading),
    h("div", { class: "axis" }, `Peak: ${format(top)}`),
    drawing,
    axis,
  );
}

/** @param {number} share from 0 to 1 */
export function bar(share) {
  const width = `${share ? Math.max(share * 100, 1) : 0}%`;
  return svg("svg", { class: "bar", "aria-hidden": "true" }, svg("rect", { width, height: "100%", rx: 3 }));
}
