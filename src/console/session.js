// Who is signed in. The token lasts as long as the tab, and a secret is never kept.
import { Refusal, send } from "./http.js";
import { MANAGEMENT, withQuery } from "./place.js";

/** @typedef {{token?: string, issuer?: string, refreshToken?: string, exchangeAt?: number}} Tokens */

const TOKENS = "serac.tokens";
const FLOW = "serac.flow";
const CONSOLE_ADDRESS = location.origin + location.pathname;

/** @type {{ways?: Ways, caller?: Caller}} */
export const session = {};

/** @type {Promise<void> | undefined} */
let renewal;
let endedSessions = 0;

/** @returns {Tokens} */
const kept = () => JSON.parse(sessionStorage.getItem(TOKENS) ?? "{}");

/** @param {Tokens} tokens */
const keep = (tokens) => sessionStorage.setItem(TOKENS, JSON.stringify(tokens));

export const hasToken = () => Boolean(kept().token);

export function signOut() {
  endedSessions++;
  sessionStorage.removeItem(TOKENS);
  session.caller = undefined;
}

/** @param {string} token */
export async function signInWithToken(token) {
  if (!/^[!-~]+$/.test(token)) throw new Error("A token has only ASCII characters, and no space.");
  await send({ method: "GET", path: `${MANAGEMENT}/whoami` }, token);
  keep({ token });
}

/** @param {Texts} form @returns {Promise<Tokens>} */
async function askSerac(form) {
  const reply = await send({ method: "POST", path: "v1/oauth/tokens", body: new URLSearchParams(form) });
  return { token: reply.access_token, exchangeAt: Date.now() + (reply.expires_in * 1000) / 2 };
}

/** @param {string} id @param {string} secret */
export const signInAsClient = (id, secret) =>
  askSerac({ grant_type: "client_credentials", client_id: id, client_secret: secret }).then(keep);

/** @param {string} issuer @param {Texts} body @returns {Promise<Tokens>} */
async function askIssuer(issuer, body) {
  const reply = await send({ method: "POST", path: `${MANAGEMENT}/sign-in/${issuer}`, body });
  return { token: reply.token, issuer, refreshToken: reply["refresh-token"] ?? body["refresh-token"] };
}

/** @param {ArrayBuffer | Uint8Array} bytes */
function base64url(bytes) {
  const text = btoa(String.fromCharCode(...new Uint8Array(bytes)));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

const randomText = () => base64url(crypto.getRandomValues(new Uint8Array(32)));

/** @param {string} issuer */
export async function leaveForIssuer(issuer) {
  if (!isSecureContext) throw new Error("Signing in at an issuer needs HTTPS.");
  const client = await send({ method: "GET", path: `${MANAGEMENT}/sign-in/${issuer}` });
  const flow = { issuer, state: randomText(), verifier: randomText(), page: location.hash };
  const [endpoint, ownQuery] = client["authorization-endpoint"].split("?");
  sessionStorage.setItem(FLOW, JSON.stringify(flow));
  const address = withQuery(endpoint, {
    ...Object.fromEntries(new URLSearchParams(ownQuery)),
    response_type: "code",
    client_id: client["client-id"],
    scope: client.scope,
    redirect_uri: CONSOLE_ADDRESS,
    state: flow.state,
    code_challenge_method: "S256",
    code_challenge: base64url(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(flow.verifier))),
  });
  location.assign(address);
}

/** Does nothing unless an issuer has just sent the browser back. */
export async function returnFromIssuer() {
  const answer = Object.fromEntries(new URLSearchParams(location.search));
  if (!answer.state) return;
  const flow = JSON.parse(sessionStorage.getItem(FLOW) ?? "{}");
  sessionStorage.removeItem(FLOW);
  history.replaceState(null, "", CONSOLE_ADDRESS + (flow.page ?? ""));
  if (answer.state !== flow.state) throw new Error("That sign-in did not begin in this tab. Try again.");
  if (!answer.code) throw new Error(`The issuer refused: ${answer.error_description ?? answer.error}`);
  const grant = { code: answer.code, "code-verifier": flow.verifier, "redirect-uri": CONSOLE_ADDRESS };
  keep(await askIssuer(flow.issuer, grant));
}

/** Requests share one renewal, because a refresh token may work only once. @param {Tokens} stale */
async function renew({ token = "", issuer, refreshToken = "" }) {
  if (kept().token !== token) return;
  const exchange = { grant_type: "urn:ietf:params:oauth:grant-type:token-exchange", subject_token: token };
  renewal ??= (issuer ? askIssuer(issuer, { "refresh-token": refreshToken }) : askSerac(exchange))
    .then((fresh) => {
      // The user may have signed out meanwhile.
      if (kept().token === token) keep(fresh);
    })
    .finally(() => {
      renewal = undefined;
    });
  await renewal;
}

/** @param {unknown} error */
const isUnauthenticated = (error) => error instanceof Refusal && error.status === 401;

/** Serac's tokens are renewed while they still work, and an issuer's once they are refused. @param {Call} call */
async function sendRenewing(call) {
  // If that fails, the request will say why.
  if (Date.now() > (kept().exchangeAt ?? Infinity)) await renew(kept()).catch(() => {});
  const tokens = kept();
  try {
    return await send(call, tokens.token);
  } catch (error) {
    if (!isUnauthenticated(error) || !tokens.refreshToken) throw error;
    await renew(tokens);
    return send(call, kept().token);
  }
}

/** @param {Call} call */
export async function sendSignedIn(call) {
  const ended = endedSessions;
  try {
    return await sendRenewing(call);
  } catch (error) {
    // A late refusal must not end the next session.
    if (isUnauthenticated(error) && ended === endedSessions && hasToken()) {
      signOut();
      dispatchEvent(new CustomEvent("signedout", { detail: error }));
    }
    throw error;
  }
}
