// Every change goes through one dialog, which says what will happen, shows its curl command, and asks.
import { curlFor } from "./api.js";
import { fill, h } from "./dom.js";
import { form, inputs, submit } from "./form.js";
import { sendSignedIn } from "./session.js";
import { announce, button, codeBlock, failure, row, show } from "./widgets.js";

/**
 * @typedef {object} Action
 * @property {string} title
 * @property {Child} explanation
 * @property {string} verb on the button that does it
 * @property {boolean} [destructive]
 * @property {import("./form.js").Field[]} [fields]
 * @property {(values: Texts) => Call} call
 * @property {(values: Texts) => Promise<void>} [check] throws to stop the call
 * @property {(reply: any) => Child} [preview] offers a dry run, and shows its reply
 * @property {(reply: any) => Child} [result] keeps the dialog open, if there is something to show
 * @property {(reply: any, values: Texts) => string} [next] the address to go to
 * @property {string} [done] is announced
 */

/** @param {string} title @param {Child[]} content */
export function openDialog(title, ...content) {
  const dialog = h("dialog", { "aria-labelledby": "dialog-title" }, h("h2", { id: "dialog-title" }, title), content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string} title @param {Child} content */
export function inform(title, content) {
  const dialog = openDialog(title, content, h("footer", {}, row(button("Close", () => dialog.close()))));
  return dialog;
}

/** @param {Call} call */
export const curlDetails = (call) =>
  h("details", {}, h("summary", {}, "Show as curl"), codeBlock(curlFor(call), "curl command"));

/** @param {Action} action */
export function ask(action) {
  const { element, values } = inputs(action.fields ?? []);
  const outcome = h("div", { "aria-live": "polite" });
  const curl = h("div");
  const origin = location.hash;
  const showCurl = () => fill(curl, codeBlock(curlFor(action.call(values({ masked: true }))), "curl command"));

  /** @param {Call} call @param {(reply: any) => unknown} onReply */
  async function run(call, onReply) {
    if (body.ariaBusy || !body.reportValidity()) return;
    body.ariaBusy = "true";
    fill(outcome);
    try {
      await action.check?.(values());
      if (dialog.isConnected) onReply(await sendSignedIn(call));
    } catch (error) {
      if (dialog.isConnected) fill(outcome, failure(error));
      else announce(`${action.title} failed: ${Object(error).message}`);
    }
    body.ariaBusy = null;
    outcome.scrollIntoView({ block: "nearest" });
  }

  function tryOut() {
    const call = action.call(values());
    const dry = { ...call, body: { ...Object(call.body), "dry-run": true } };
    const isStillAsked = () => JSON.stringify(call) === JSON.stringify(action.call(values()));
    run(dry, (reply) => isStillAsked() && fill(outcome, h("h3", {}, "What would happen"), action.preview?.(reply)));
  }

  /** @param {unknown} reply */
  function finish(reply) {
    const address = action.next?.(reply, values());
    const result = action.result?.(reply);
    // Whoever has gone to another page meanwhile stays there.
    const goOn = () => location.hash === origin && show(address);
    dialog.close();
    if (action.done) announce(action.done);
    if (result) inform(action.title, result).addEventListener("close", goOn);
    else goOn();
  }

  const cancel = button("Cancel", () => dialog.close());
  const body = form(
    () => run(action.call(values()), finish),
    h("p", {}, action.explanation),
    element,
    h("details", {}, h("summary", {}, "Show as curl"), showCurl()),
    outcome,
    h(
      "footer",
      {},
      row(
        cancel,
        action.preview && button("Dry run", tryOut),
        submit(action.verb, action.destructive ? "danger" : "primary"),
      ),
    ),
  );
  body.addEventListener("input", () => {
    showCurl();
    fill(outcome);
  });
  const dialog = openDialog(action.title, body);
  // A stray Enter must not destroy anything.
  if (action.destructive) cancel.focus();
}

/** @param {string} label @param {Action} action */
export const actionButton = (label, action, style = "") => button(label, () => ask(action), style);
