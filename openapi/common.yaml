openapi: 3.1.0
info:
  title: Parts shared by Serac's catalog and management APIs
  version: "1"

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: >-
        The `admin_token` setting, or a token from `/v1/oauth/tokens`, an OIDC provider or Kubernetes. `serac dev` asks
        for no token.

  parameters:
    namespace:
      name: namespace
      in: path
      required: true
      description: >-
        The levels, joined with `%1F`. In this and every other segment, `%2F` is a slash within the name, and `+` is
        a space only when `X-Client-Version` begins `Apache Iceberg`.
      schema: {type: string}
    table: {name: table, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    function: {name: function, in: path, required: true, schema: {$ref: "#/components/schemas/Name"}}
    pageToken:
      name: pageToken
      in: query
      description: Leave it out for the whole list. Send it empty for the first page, then send each `next-page-token`.
      schema: {type: string}
    pageSize:
      name: pageSize
      in: query
      description: Counts only beside `pageToken`. Anything above 10,000 is taken as 10,000.
      schema: {type: integer, minimum: 1, default: 1000}

  schemas:
    Name:
      description: At most 512 bytes of UTF-8 with no control characters, other than `.` and `..`.
      type: string
      minLength: 1
      maxLength: 512
    Namespace:
      description: Outermost level first, and at most 2,048 bytes in all.
      type: array
      items: {$ref: "#/components/schemas/Name"}
      minItems: 1
      maxItems: 16
    Strings:
      type: array
      items: {type: string}
    StringMap:
      type: object
      additionalProperties: {type: string}
    NextPageToken:
      description: Null on the last page.
      type: [string, "null"]
      minLength: 1
    Failure:
      type: object
      required: [error]
      additionalProperties: false
      properties:
        error:
          type: object
          required: [code, type, message]
          additionalProperties: false
          properties:
            code: {type: integer, minimum: 400, maximum: 599, description: The HTTP status again.}
            type: {type: string, minLength: 1, examples: [NoSuchTableException]}
            message: {type: string, minLength: 1}

  responses:
    Invalid:
      description: The request is malformed or breaks a rule. The message names the field and the cause.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    SignIn:
      description: The bearer token is missing, wrong or expired, or its principal is disabled.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Forbidden:
      description: The caller lacks a privilege, or `serac dev` saw a foreign `Host` or `Origin`.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Missing:
      description: Something that the request names does not exist, or the caller may not see it. `type` says what.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Conflict:
      description: The name is taken, the object is in use, or a requirement failed. Nothing changed.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Expired:
      description: The events after the cursor are no longer kept, or it is from another database.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    TooLarge:
      description: The body is larger than `max_body_mb`.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Contradictory:
      description: One property is both set and removed.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Encrypted:
      description: The table's manifests are encrypted, so only an engine can read them.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Damaged:
      description: A manifest or manifest list is missing, damaged or outside the table. The message names it.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Busy:
      description: Overload, or a deadline passed. Nothing changed; try again after `Retry-After` seconds.
      headers:
        Retry-After: {schema: {type: integer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Unknown:
      description: The server failed. After `CommitStateUnknownException` the change may have landed, so keep its files.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
    Unavailable:
      description: The database or the object store cannot be reached. A change is never answered this way.
      content: {application/json: {schema: {$ref: "#/components/schemas/Failure"}}}
