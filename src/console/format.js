// Figures and times as people read them.
import { h } from "./dom.js";

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const TIME_UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];
const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const instants = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });
const distances = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export const UNKNOWN = "–";

/** A snapshot's summary may hold any text. @param {Long | undefined} value */
export const count = (value) => (/^-?\d+$/.test(String(value)) ? numbers.format(BigInt(value ?? 0)) : UNKNOWN);

/** @param {number} amount @param {string} noun */
export const counted = (amount, noun) => `${numbers.format(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {Long | undefined} value */
export function bytes(value) {
  const size = Number(value);
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), SIZE_UNITS.length - 1);
  const amount = size / 1024 ** power;
  return Number.isFinite(size)
    ? `${numbers.format(amount < 100 ? amount : Math.round(amount))} ${SIZE_UNITS[power]}`
    : UNKNOWN;
}

/** @param {number} seconds */
const unitOf = (seconds) => TIME_UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? TIME_UNITS[3];

/** @param {number} seconds */
export function duration(seconds) {
  const [unit, length] = unitOf(seconds);
  return counted(seconds / length, unit);
}

/** In the browser's time zone. @param {string | number} time */
export const instant = (time) => (isNaN(new Date(time).getTime()) ? String(time) : instants.format(new Date(time)));

/** @param {string | number | undefined} time */
export function ago(time) {
  const seconds = (new Date(time ?? NaN).getTime() - Date.now()) / 1000;
  if (time === undefined || isNaN(seconds)) return UNKNOWN;
  const [unit, length] = unitOf(seconds);
  const text = Math.abs(seconds) < 10 ? "just now" : distances.format(Math.round(seconds / length), unit);
  return h("time", { datetime: new Date(time).toISOString(), title: instant(time) }, text);
}

/** "small-files" gives "Small files". @param {string} name */
export const sentence = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll(/[-.]/g, " ");

/** @param {unknown} value */
export const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));
