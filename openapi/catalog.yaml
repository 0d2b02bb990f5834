openapi: 3.1.0
info:
  title: Serac catalog API
  version: "1"
  description: >-
    The routes of the Apache Iceberg REST protocol that Serac serves, as Serac serves them. In a request, null means
    absent and unknown fields are ignored. Every reply carries `X-Request-Id`. An unknown path is 404 and an unknown
    method 405, both with the usual error body.
servers:
  - url: http://127.0.0.1:8181
security:
  - bearer: []

paths:
  /v1/config:
    get:
      operationId: getConfig
      summary: Find a warehouse's prefix and the routes on offer
      parameters:
        - $ref: "#/components/parameters/warehouse"
      responses:
        "200":
          description: Settings for the client.
          content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /v1/oauth/tokens:
    post:
      operationId: getToken
      summary: Sign in, renew a token, or act for an end user
      description: >-
        Client credentials go in the form or as Basic, never in the URL. An exchange renews `subject_token`, which may
        have expired if its client's credentials come with it. A trusted engine gives its own token as `actor_token`,
        and a JWT whose `sub` names the user as `subject_token`.
      security: []
      requestBody:
        required: true
        content: {application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/TokenRequest"}}}
      responses:
        "200":
          description: The token.
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        "400": {$ref: "#/components/responses/NoToken"}
        "401": {$ref: "#/components/responses/NoToken"}
        "403": {$ref: "#/components/responses/NoToken"}
        "413": {$ref: "#/components/responses/NoToken"}
        "429": {$ref: "#/components/responses/NoToken"}
        "500": {$ref: "#/components/responses/NoToken"}
        "503": {$ref: "#/components/responses/NoToken"}

  /v1/{prefix}/namespaces:
    parameters:
      - $ref: "#/components/parameters/prefix"
    get:
      operationId: listNamespaces
      summary: List one level of namespaces
      parameters:
        - $ref: "#/components/parameters/parent"
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Full names, in byte order.
          content: {application/json: {schema: {$ref: "#/components/schemas/NamespaceList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    post:
      operationId: createNamespace
      summary: Create a namespace
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewNamespace"}}}
      responses:
        "200":
          description: The new namespace.
          content: {application/json: {schema: {$ref: "#/components/schemas/NamespaceInfo"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
    get:
      operationId: loadNamespace
      summary: Read a namespace's properties
      description: One without a `location` property reports a computed one.
      responses:
        "200":
          description: The namespace.
          content: {application/json: {schema: {$ref: "#/components/schemas/NamespaceInfo"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    head:
      operationId: namespaceExists
      summary: Test for a namespace
      responses:
        "204": {description: It exists.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    delete:
      operationId: dropNamespace
      summary: Drop a namespace that holds no table, view or namespace
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "204": {description: Dropped.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/properties:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
    post:
      operationId: updateNamespaceProperties
      summary: Set and remove a namespace's properties in one step
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PropertyChange"}}}
      responses:
        "200":
          description: What became of each key.
          content: {application/json: {schema: {$ref: "#/components/schemas/PropertyOutcome"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "common.yaml#/components/responses/Contradictory"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/tables:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
    get:
      operationId: listTables
      summary: List a namespace's tables
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Tables, in byte order.
          content: {application/json: {schema: {$ref: "#/components/schemas/IdentifierList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    post:
      operationId: createTable
      summary: Create a table, or stage its creation
      description: >-
        Field ids are assigned afresh from 1. Staging reserves the location and writes no file; a commit that carries
        `assert-create` then makes the table.
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/delegation"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewTable"}}}
      responses:
        "200":
          description: The new table. A staged one has no `metadata-location`.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/LoadedTable"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/register:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
    post:
      operationId: registerTable
      summary: Make a table of an existing metadata file
      description: >-
        The table is adopted: Serac deletes none of its files until an administrator allows it.
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
        - $ref: "#/components/parameters/delegation"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TableRegistration"}}}
      responses:
        "200":
          description: The table.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/LoadedTable"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: loadTable
      summary: Load a table
      description: A missing namespace is also `NoSuchTableException`.
      parameters:
        - $ref: "#/components/parameters/snapshots"
        - $ref: "#/components/parameters/credentials"
        - $ref: "#/components/parameters/ifNoneMatch"
        - $ref: "#/components/parameters/delegation"
      responses:
        "200":
          description: Its metadata, and how to reach its files.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/LoadedTable"}}}
        "304": {description: The reply that `If-None-Match` names is still right.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    head:
      operationId: tableExists
      summary: Test for a table
      responses:
        "204": {description: It exists.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    post:
      operationId: commitTable
      summary: Commit to a table
      description: >-
        A 4xx had no effect, and a 500 may have had one. A commit whose snapshots are already in the table, with the
        same ids and manifest lists, is a resend and gets 200. A commit that changes nothing writes no file.
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TableCommit"}}}
      responses:
        "200":
          description: The commit is durable.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/TableVersion"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: dropTable
      summary: Drop a table
      description: Files are deleted only by a purge, which is a job that runs after the warehouse's grace period.
      parameters:
        - $ref: "#/components/parameters/purgeRequested"
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "204": {description: Dropped.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/unregister:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    post:
      operationId: unregisterTable
      summary: Forget a table and leave its files for another catalog
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "200":
          description: Its last version.
          content: {application/json: {schema: {$ref: "#/components/schemas/TableVersion"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: loadCredentials
      summary: Get or refresh a table's storage credentials
      parameters:
        - $ref: "#/components/parameters/tableId"
      responses:
        "200":
          description: Empty where the warehouse vends none.
          content: {application/json: {schema: {$ref: "#/components/schemas/Credentials"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    post:
      operationId: planTableScan
      summary: Plan a scan
      parameters:
        - $ref: "#/components/parameters/delegation"
      requestBody:
        content: {application/json: {schema: {$ref: "planning.yaml#/components/schemas/ScanRequest"}}}
      responses:
        "200":
          description: The first page, and often the only one.
          content: {application/json: {schema: {$ref: "planning.yaml#/components/schemas/NewPlan"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "406": {$ref: "common.yaml#/components/responses/Encrypted"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "common.yaml#/components/responses/Damaged"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/plan/{plan-id}:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
      - {name: plan-id, in: path, required: true, schema: {type: string}}
    get:
      operationId: fetchPlanningResult
      summary: Start a plan of the caller's again
      parameters:
        - $ref: "#/components/parameters/delegation"
      responses:
        "200":
          description: A first page, on the plan's own snapshot.
          content: {application/json: {schema: {$ref: "planning.yaml#/components/schemas/KeptPlan"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "406": {$ref: "common.yaml#/components/responses/Encrypted"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "common.yaml#/components/responses/Damaged"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    delete:
      operationId: cancelPlanning
      summary: Cancel a plan
      responses:
        "204": {description: Its tasks are gone. It can be cancelled again.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/tasks:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    post:
      operationId: fetchScanTasks
      summary: Fetch a further page of a plan
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "planning.yaml#/components/schemas/TaskRequest"}}}
      responses:
        "200":
          description: The page.
          content: {application/json: {schema: {$ref: "planning.yaml#/components/schemas/LaterPage"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "406": {$ref: "common.yaml#/components/responses/Encrypted"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "common.yaml#/components/responses/Damaged"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/sign:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    post:
      operationId: signRequest
      summary: Sign one S3 request for the table's files
      description: A request that is not allowed is 403, and a warehouse that does not sign is 400.
      parameters:
        - $ref: "#/components/parameters/tableId"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RequestToSign"}}}
      responses:
        "200":
          description: Send the request to this address, with these headers added. `Cache-Control` is `private` for a read.
          content: {application/json: {schema: {$ref: "#/components/schemas/Signature"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /v1/{prefix}/namespaces/{namespace}/tables/{table}/metrics:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    post:
      operationId: reportMetrics
      summary: Take a client's scan or commit report
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/MetricsReport"}}}
      responses:
        "204": {description: Accepted.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /v1/{prefix}/tables/rename:
    parameters:
      - $ref: "#/components/parameters/prefix"
    post:
      operationId: renameTable
      summary: Rename a table within its warehouse
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Rename"}}}
      responses:
        "204": {description: Renamed. No file moves.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/transactions/commit:
    parameters:
      - $ref: "#/components/parameters/prefix"
    post:
      operationId: commitTransaction
      summary: Commit to several tables, all or none
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Transaction"}}}
      responses:
        "204": {description: Every change is durable.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/views:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
    get:
      operationId: listViews
      summary: List a namespace's views
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Views, in byte order.
          content: {application/json: {schema: {$ref: "#/components/schemas/IdentifierList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    post:
      operationId: createView
      summary: Create a view
      description: Tables and views share one name space.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewView"}}}
      responses:
        "200":
          description: The new view.
          content: {application/json: {schema: {$ref: "#/components/schemas/LoadedView"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/register-view:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
    post:
      operationId: registerView
      summary: Make a view of an existing metadata file
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ViewRegistration"}}}
      responses:
        "200":
          description: The view.
          content: {application/json: {schema: {$ref: "#/components/schemas/LoadedView"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/views/{view}:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "#/components/parameters/view"
    get:
      operationId: loadView
      summary: Load a view
      description: A missing namespace is also `NoSuchViewException`.
      responses:
        "200":
          description: Its metadata.
          content: {application/json: {schema: {$ref: "#/components/schemas/LoadedView"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    head:
      operationId: viewExists
      summary: Test for a view
      responses:
        "204": {description: It exists.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    post:
      operationId: commitView
      summary: Commit to a view
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ViewCommit"}}}
      responses:
        "200":
          description: The commit is durable.
          content: {application/json: {schema: {$ref: "#/components/schemas/LoadedView"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: dropView
      summary: Drop a view
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      responses:
        "204": {description: Dropped.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/views/rename:
    parameters:
      - $ref: "#/components/parameters/prefix"
    post:
      operationId: renameView
      summary: Rename a view within its warehouse
      parameters:
        - $ref: "#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Rename"}}}
      responses:
        "204": {description: Renamed.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /v1/{prefix}/namespaces/{namespace}/functions:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
    get:
      operationId: listFunctions
      summary: List a namespace's functions
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Functions, in byte order.
          content: {application/json: {schema: {$ref: "#/components/schemas/FunctionList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /v1/{prefix}/namespaces/{namespace}/functions/{function}:
    parameters:
      - $ref: "#/components/parameters/prefix"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/function"
    get:
      operationId: loadFunction
      summary: Load a function, with all its overloads
      responses:
        "200":
          description: The function.
          content: {application/json: {schema: {$ref: "metadata.yaml#/components/schemas/LoadedFunction"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

components:
  securitySchemes:
    bearer: {$ref: "common.yaml#/components/securitySchemes/bearer"}

  headers:
    ETag:
      description: Covers everything that varies the reply, the `snapshots` mode and the credentials included.
      schema: {type: string}

  parameters:
    prefix: {name: prefix, in: path, required: true, description: The warehouse's name., schema: {type: string}}
    view: {name: view, in: path, required: true, schema: {$ref: "common.yaml#/components/schemas/Name"}}
    warehouse:
      name: warehouse
      in: query
      description: A warehouse's name or exact location. Without it, the one named `default`, or the only one.
      schema: {type: string}
    parent:
      name: parent
      in: query
      description: >-
        Levels joined with `%1F`; absent or empty for the top level. If no namespace has this name, it is decoded
        once more, because some clients encode it twice.
      schema: {type: string}
    credentials:
      name: credentials
      in: query
      description: Serac's own. With `none`, the reply has neither a storage credential nor settings for the store.
      schema: {enum: [none]}
    snapshots:
      name: snapshots
      in: query
      description: With `refs`, only the snapshots that a branch or tag points at.
      schema: {enum: [all, refs], default: all}
    purgeRequested:
      name: purgeRequested
      in: query
      description: In any letter case.
      schema: {type: boolean, default: false}
    tableId:
      name: table-id
      in: query
      description: From the refresh address in the table's `config`. It wins over the name, so a job survives a rename.
      schema: {type: string}
    ifNoneMatch: {name: If-None-Match, in: header, schema: {type: string}}
    delegation:
      name: X-Iceberg-Access-Delegation
      in: header
      description: The kinds of storage access that the client can use, separated by commas.
      schema: {type: string, examples: [vended-credentials]}
    idempotencyKey:
      name: Idempotency-Key
      in: header
      description: >-
        A UUID of any version. A repeat, on any replica, gets the first outcome and has no further effect; 429 and
        5xx are not outcomes. The same key on a different request is 400.
      schema: {type: string, format: uuid}

  responses:
    NoToken:
      description: OAuth's flat error. The status means what it does on other routes.
      content: {application/json: {schema: {$ref: "#/components/schemas/OAuthFailure"}}}

  schemas:
    TokenRequest:
      type: object
      required: [grant_type]
      properties:
        grant_type: {enum: [client_credentials, "urn:ietf:params:oauth:grant-type:token-exchange"]}
        client_id: {type: string}
        client_secret: {type: string}
        subject_token: {type: string}
        actor_token: {type: string}
        scope: {type: string, description: Ignored.}
    Token:
      type: object
      required: [access_token, token_type, expires_in, issued_token_type]
      additionalProperties: false
      properties:
        access_token: {type: string}
        token_type: {const: bearer}
        expires_in: {type: integer, minimum: 1}
        issued_token_type: {const: "urn:ietf:params:oauth:token-type:access_token"}
    OAuthFailure:
      type: object
      required: [error, error_description]
      additionalProperties: false
      properties:
        error: {enum: [invalid_request, invalid_client, invalid_grant, unauthorized_client, unsupported_grant_type]}
        error_description: {type: string, minLength: 1}

    Config:
      type: object
      required: [defaults, overrides, endpoints, idempotency-key-lifetime]
      additionalProperties: false
      properties:
        defaults: {$ref: "common.yaml#/components/schemas/StringMap"}
        overrides: {$ref: "common.yaml#/components/schemas/StringMap", required: [prefix]}
        endpoints:
          type: array
          uniqueItems: true
          items: {type: string, pattern: "^(GET|HEAD|POST|DELETE) /v1/"}
        idempotency-key-lifetime: {type: string, format: duration}

    NewNamespace:
      type: object
      required: [namespace]
      properties:
        namespace: {$ref: "common.yaml#/components/schemas/Namespace"}
        properties: {$ref: "common.yaml#/components/schemas/StringMap"}
    NamespaceInfo:
      $ref: "#/components/schemas/NewNamespace"
      required: [properties]
      unevaluatedProperties: false
    NamespaceList:
      type: object
      required: [namespaces, next-page-token]
      additionalProperties: false
      properties:
        namespaces: {type: array, items: {$ref: "common.yaml#/components/schemas/Namespace"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
    PropertyChange:
      type: object
      properties:
        updates: {$ref: "common.yaml#/components/schemas/StringMap"}
        removals: {$ref: "common.yaml#/components/schemas/Strings"}
    PropertyOutcome:
      type: object
      required: [updated, removed, missing]
      additionalProperties: false
      properties:
        updated: {$ref: "common.yaml#/components/schemas/Strings"}
        removed: {$ref: "common.yaml#/components/schemas/Strings"}
        missing: {$ref: "common.yaml#/components/schemas/Strings", description: Removals that were not set.}

    Identifier:
      type: object
      required: [namespace, name]
      properties:
        namespace: {$ref: "common.yaml#/components/schemas/Namespace"}
        name: {$ref: "common.yaml#/components/schemas/Name"}
    IdentifierList:
      type: object
      required: [identifiers, next-page-token]
      additionalProperties: false
      properties:
        identifiers: {type: array, items: {$ref: "#/components/schemas/Identifier"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
    FunctionList:
      type: object
      required: [identifiers, next-page-token]
      additionalProperties: false
      properties:
        identifiers:
          description: Each is the namespace's levels, then the function's name.
          type: array
          items: {type: array, minItems: 2, items: {$ref: "common.yaml#/components/schemas/Name"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
    Rename:
      type: object
      required: [source, destination]
      properties:
        source: {$ref: "#/components/schemas/Identifier"}
        destination: {$ref: "#/components/schemas/Identifier"}
    Location:
      description: >-
        At most 768 bytes, below one of the warehouse's roots, and neither inside nor around another table's. By
        default, a directory named after the object and a fresh UUID, in the namespace's location.
      type: string

    NewTable:
      type: object
      required: [name, schema]
      properties:
        name: {$ref: "common.yaml#/components/schemas/Name"}
        location: {$ref: "#/components/schemas/Location"}
        schema: {$ref: "metadata.yaml#/components/schemas/Schema"}
        partition-spec: {$ref: "metadata.yaml#/components/schemas/PartitionSpec"}
        write-order: {$ref: "metadata.yaml#/components/schemas/SortOrder"}
        properties:
          $ref: "common.yaml#/components/schemas/StringMap"
          description: The key `format-version` picks the version (2 without it) and is not stored.
        stage-create: {type: boolean, default: false}
    TableRegistration:
      $ref: "#/components/schemas/ViewRegistration"
      properties:
        overwrite: {type: boolean, default: false, description: Point a table that has this name at the file.}
    LoadedTable:
      type: object
      required: [metadata]
      additionalProperties: false
      properties:
        metadata-location: {type: [string, "null"]}
        metadata: {$ref: "metadata.yaml#/components/schemas/Table"}
        config: {$ref: "common.yaml#/components/schemas/StringMap"}
        storage-credentials: {$ref: "#/components/schemas/CredentialList"}
        remote-signing-config:
          description: Only where requests are to be signed.
          type: object
          properties:
            properties: {$ref: "common.yaml#/components/schemas/StringMap"}
    TableVersion:
      type: object
      required: [metadata-location, metadata]
      properties:
        metadata-location: {type: string}
        metadata: {$ref: "metadata.yaml#/components/schemas/Table"}
    TableCommit:
      type: object
      required: [updates]
      properties:
        identifier: {$ref: "#/components/schemas/Identifier"}
        requirements: {type: array, items: {$ref: "commits.yaml#/components/schemas/TableRequirement"}}
        updates: {type: array, items: {$ref: "commits.yaml#/components/schemas/TableUpdate"}}
    Transaction:
      type: object
      required: [table-changes]
      properties:
        table-changes:
          type: array
          maxItems: 100
          items: {$ref: "#/components/schemas/TableCommit", required: [identifier]}
    Credentials:
      type: object
      required: [storage-credentials]
      additionalProperties: false
      properties:
        storage-credentials: {$ref: "#/components/schemas/CredentialList"}
    CredentialList:
      type: array
      items:
        type: object
        required: [prefix, config]
        additionalProperties: false
        properties:
          prefix: {type: string, description: Clients use the credential for paths that begin with this.}
          config: {$ref: "common.yaml#/components/schemas/StringMap"}
    Headers:
      type: object
      additionalProperties: {$ref: "common.yaml#/components/schemas/Strings"}
    RequestToSign:
      type: object
      required: [method, uri, headers]
      properties:
        method: {type: string}
        uri: {type: string}
        headers: {$ref: "#/components/schemas/Headers"}
        body: {type: string, description: Needed for a batch delete.}
        region: {type: string, description: Ignored; the warehouse's is used.}
        provider: {const: s3}
        properties: {$ref: "common.yaml#/components/schemas/StringMap", description: May have `table-id`.}
    Signature:
      type: object
      required: [uri, headers]
      additionalProperties: false
      properties:
        uri: {type: string}
        headers: {$ref: "#/components/schemas/Headers"}
    MetricsReport:
      type: object
      required: [report-type]
      properties:
        report-type: {type: string, examples: [scan-report, commit-report]}

    NewView:
      type: object
      required: [name, schema, view-version]
      properties:
        name: {$ref: "common.yaml#/components/schemas/Name"}
        location: {$ref: "#/components/schemas/Location"}
        schema: {$ref: "metadata.yaml#/components/schemas/Schema"}
        view-version: {$ref: "metadata.yaml#/components/schemas/ViewVersion"}
        properties: {$ref: "common.yaml#/components/schemas/StringMap"}
    ViewRegistration:
      type: object
      required: [name, metadata-location]
      properties:
        name: {$ref: "common.yaml#/components/schemas/Name"}
        metadata-location: {type: string, description: Plain or gzipped JSON below one of the warehouse's roots.}
    LoadedView:
      type: object
      required: [metadata-location, metadata]
      additionalProperties: false
      properties:
        metadata-location: {type: string}
        metadata: {$ref: "metadata.yaml#/components/schemas/View"}
        config: {$ref: "common.yaml#/components/schemas/StringMap"}
    ViewCommit:
      type: object
      required: [updates]
      properties:
        identifier: {$ref: "#/components/schemas/Identifier"}
        requirements: {type: array, items: {$ref: "commits.yaml#/components/schemas/ViewRequirement"}}
        updates: {type: array, items: {$ref: "commits.yaml#/components/schemas/ViewUpdate"}}
