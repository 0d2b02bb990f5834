import { fill, h } from "../dom.js";
import { form, inputs, submit } from "../form.js";
import { leaveForIssuer, signInAsClient, signInWithToken } from "../session.js";
import { button, card, failure, heading, show } from "../widgets.js";

/** @param {Ways} ways @param {unknown} error why the last attempt, or the session, ended */
export function signInPage(ways, error) {
  const problem = h("div", {}, Boolean(error) && failure(error));
  const report = (/** @type {unknown} */ refusal) => fill(problem, failure(refusal));

  /** @param {string} title @param {import("../form.js").Field[]} fields @param {(values: Texts) => Promise<void>} signIn */
  function way(title, fields, signIn) {
    const { element, values } = inputs(fields);
    return card(
      title,
      form(() => signIn(values()).then(() => show(), report), element, submit("Sign in", "")),
    );
  }

  return h(
    "div",
    { class: "narrow stack" },
    heading("Sign in"),
    problem,
    ways.issuers.map((issuer) =>
      button(`Continue with ${issuer}`, () => leaveForIssuer(issuer).catch(report), "primary"),
    ),
    ways["client-credentials"] &&
      way(
        "With client credentials",
        [
          { name: "id", label: "Client id", required: true },
          { name: "secret", label: "Client secret", type: "password", required: true },
        ],
        ({ id, secret }) => signInAsClient(id, secret),
      ),
    way(
      "With a token",
      [{ name: "token", label: "Token", type: "password", required: true, hint: "On a new server, its admin_token." }],
      ({ token }) => signInWithToken(token),
    ),
  );
}
