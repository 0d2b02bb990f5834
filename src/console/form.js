// Forms, described as rows.
import { h } from "./dom.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {"text" | "password" | "number" | "checkbox" | "textarea" | "datetime-local" | "time"} [type]
 * @property {[value: string, label: string][]} [choices]
 * @property {string} [value] "true" for a checkbox that is ticked
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {boolean} [required]
 * @property {boolean} [secret] so no curl command shows it
 * @property {(values: Texts) => boolean} [when] whether it applies
 */

let fieldCount = 0;

/** @param {string[]} values @returns {[string, string][]} */
export const asChoices = (values) => values.map((value) => [value, value]);

/** @param {Field} field @param {string} id */
function control({ type = "text", choices, value = "", hint, placeholder, required }, id) {
  const common = {
    id,
    required,
    placeholder,
    "aria-describedby": hint && `${id}-hint`,
    autocomplete: "off",
    spellcheck: "false",
  };
  if (choices) {
    return h(
      "select",
      common,
      choices.map(([each, label]) => h("option", { value: each, selected: each === value }, label)),
    );
  }
  if (type === "textarea") return h("textarea", { ...common, rows: 3 }, value);
  if (type === "checkbox") return h("input", { ...common, type, checked: value === "true" });
  return h("input", { ...common, type, value, step: type === "number" ? "any" : type === "datetime-local" && 1 });
}

/** @param {Field[]} fields */
export function inputs(fields) {
  const parts = fields.map((field) => {
    const id = `field-${++fieldCount}`;
    const input = control(field, id);
    const hint = field.hint && h("small", { id: `${id}-hint` }, field.hint);
    const holder = h("div", { class: `field ${field.type ?? ""}` }, h("label", { for: id }, field.label), input, hint);
    return { field, input, holder };
  });

  /** Of the fields that apply. @returns {Texts} */
  function values({ masked = false } = {}) {
    /** @type {Texts} */
    const read = {};
    for (const { field, input, holder } of parts) {
      input.disabled = holder.hidden = !(field.when?.(read) ?? true);
      const isTicked = input instanceof HTMLInputElement && input.checked;
      const text = field.type === "checkbox" ? (isTicked ? "true" : "") : input.value.trim();
      if (!input.disabled) read[field.name] = masked && field.secret && text ? "SECRET" : text;
    }
    return read;
  }

  values();
  return {
    element: h(
      "div",
      { class: "fields", oninput: () => values() },
      parts.map((part) => part.holder),
    ),
    values,
  };
}

/** Sending it never leaves the page. @param {() => unknown} onSubmit @param {Child[]} children */
export function form(onSubmit, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    onSubmit();
  };
  return h("form", { onsubmit }, children);
}

/** @param {string} label */
export const submit = (label, style = "primary") => h("button", { class: style }, label);

/** A datetime-local input's value, in RFC 3339. @param {string | undefined} local */
export const utcOf = (local) => (local && new Date(local).toJSON()) || undefined;
