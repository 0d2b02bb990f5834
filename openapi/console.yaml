openapi: 3.1.0
info:
  title: A browser's sign-in, for Serac's management API
  version: "1"

components:
  schemas:
    Ways:
      type: object
      required: [required, client-credentials, issuers]
      properties:
        required: {type: boolean, description: False in `serac dev`.}
        client-credentials: {type: boolean, description: Whether `/v1/oauth/tokens` can issue tokens.}
        issuers: {type: array, description: Those that have a `console_client_id`., items: {type: string}}
    Authorization:
      type: object
      required: [authorization-endpoint, client-id, scope]
      properties:
        authorization-endpoint: {type: string}
        client-id: {type: string}
        scope: {type: string}
    Redemption:
      oneOf:
        - type: object
          required: [code, code-verifier, redirect-uri]
          additionalProperties: false
          properties:
            code: {type: string}
            code-verifier: {type: string}
            redirect-uri: {type: string}
        - type: object
          required: [refresh-token]
          additionalProperties: false
          properties:
            refresh-token: {type: string}
    Tokens:
      type: object
      required: [token]
      properties:
        token: {type: string}
        refresh-token: {type: string}
