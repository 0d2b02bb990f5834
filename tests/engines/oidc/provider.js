// usage: provider.js PORT TOKEN_SECONDS CLIENT_SECRET REDIRECT_URI
// An OIDC provider with a client "etl", two clients for browsers, and one user, "ana". All are in the group "writers".
import { generateKeyPairSync } from "node:crypto";
import process from "node:process";
import Provider from "oidc-provider";

const [port, tokenSeconds, secret, redirectUri] = process.argv.slice(2);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

const inBrowser = { redirect_uris: [redirectUri], grant_types: ["authorization_code", "refresh_token"] };

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "etl",
      client_secret: secret,
      token_endpoint_auth_method: "client_secret_post",
      grant_types: ["client_credentials"],
      response_types: [],
    },
    { client_id: "console", token_endpoint_auth_method: "none", ...inBrowser },
    { client_id: "confidential", client_secret: secret, token_endpoint_auth_method: "client_secret_post", ...inBrowser },
  ],
  pkce: { required: () => true },
  issueRefreshToken: () => true,
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  ttl: { ClientCredentials: Number(tokenSeconds), AccessToken: Number(tokenSeconds) },
  extraTokenClaims: () => ({ groups: ["writers"] }),
  features: {
    devInteractions: { enabled: false },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      defaultResource: () => "urn:serac",
      getResourceServerInfo: (_, audience) => ({ audience, scope: "catalog", accessTokenFormat: "jwt" }),
    },
  },
});

// In place of a form, where she would give her password and consent.
provider.use(async (context, next) => {
  if (!context.path.startsWith("/interaction/")) return next();
  const { params } = await provider.interactionDetails(context.req, context.res);
  const grant = new provider.Grant({ accountId: "ana", clientId: params.client_id });
  grant.addOIDCScope("openid");
  grant.addResourceScope("urn:serac", "catalog");
  const result = { login: { accountId: "ana" }, consent: { grantId: await grant.save() } };
  context.redirect(await provider.interactionResult(context.req, context.res, result));
});

provider.listen(Number(port), "127.0.0.1");
