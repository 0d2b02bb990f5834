openapi: 3.1.0
info:
  title: Serac management API
  version: "1"
  description: >-
    Warehouses, background jobs, access, events and health. Errors and paging are the catalog API's, but an unknown
    field in a request is 400. A change holds on every replica once it is answered. The health routes also answer on
    `health_listen`.
servers:
  - url: http://127.0.0.1:8181
security:
  - bearer: []

paths:
  /management/v1/warehouses:
    get:
      operationId: listWarehouses
      summary: List warehouses
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Warehouses, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/WarehouseList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/warehouses/{name}:
    parameters:
      - $ref: "#/components/parameters/name"
    put:
      operationId: putWarehouse
      summary: Create or replace a warehouse
      description: >-
        Serac first writes, reads, vends for and deletes a file there; a failure is a 400 that names the step. Roots
        that would leave a table outside are 409.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/WarehouseSettings"}}}
      responses:
        "200":
          description: The warehouse, without its secrets.
          content: {application/json: {schema: {$ref: "#/components/schemas/Warehouse"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    get:
      operationId: getWarehouse
      summary: Read a warehouse
      responses:
        "200":
          description: The warehouse, without its secrets.
          content: {application/json: {schema: {$ref: "#/components/schemas/ShownWarehouse"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    delete:
      operationId: deleteWarehouse
      summary: Delete a warehouse that has no namespace and no unfinished purge
      responses:
        "204": {description: Deleted. No file is touched.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/check:
    parameters:
      - $ref: "#/components/parameters/name"
    post:
      operationId: checkWarehouse
      summary: Repeat the storage check, with the keys that Serac keeps
      description: A failure is a 400 that names the step.
      responses:
        "204": {description: It passed.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/allow-deletion:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    post:
      operationId: allowDeletion
      summary: Let jobs delete an adopted table's files
      description: Call it once no other catalog writes to the table's location.
      responses:
        "204": {description: Allowed.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/functions/{function}:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/function"
    put:
      operationId: putFunction
      summary: Create or replace a function
      description: >-
        Creating needs `create` on the namespace. Replacing needs `write` on the function, or `manage` if
        `function-uuid` changes.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "metadata.yaml#/components/schemas/Function"}}}
      responses:
        "200":
          description: The function, as a load gives it.
          content: {application/json: {schema: {$ref: "metadata.yaml#/components/schemas/LoadedFunction"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: deleteFunction
      summary: Delete a function, with all its overloads
      responses:
        "204": {description: Deleted.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/health:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: getTableHealth
      summary: Read a table's health
      description: Of its current version, which is measured now unless that has been done.
      responses:
        "200":
          description: Figures and advice.
          content: {application/json: {schema: {$ref: "health.yaml#/components/schemas/TableHealth"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "406": {$ref: "common.yaml#/components/responses/Encrypted"}
        "413":
          description: A manifest needs more memory than the replica has for requests.
          content: {application/json: {schema: {$ref: "common.yaml#/components/schemas/Failure"}}}
        "422": {$ref: "common.yaml#/components/responses/Damaged"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/warehouses/{name}/dropped:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: listDropped
      summary: List the dropped tables and views that can come back
      parameters:
        - {name: namespace, in: query, description: "Levels joined with `%1F`; without a name, those inside it too.", schema: {type: string}}
        - {name: table, in: query, schema: {type: string}}
        - {name: view, in: query, schema: {type: string}}
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Those that the caller may see, newest first.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/DroppedList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/warehouses/{name}/protection:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getWarehouseProtection
      summary: Read a warehouse's protection
      responses:
        "200":
          description: Its own, and whether it inherits one.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Protection"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: protectWarehouse
      summary: Protect a warehouse and all in it against drops
      responses:
        "204": {description: Protected.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: unprotectWarehouse
      summary: End a warehouse's own protection
      responses:
        "204": {description: Ended.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/protection:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
    get:
      operationId: getNamespaceProtection
      summary: Read a namespace's protection
      responses:
        "200":
          description: Its own, and whether it inherits one.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Protection"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: protectNamespace
      summary: Protect a namespace and all in it against drops
      responses:
        "204": {description: Protected.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: unprotectNamespace
      summary: End a namespace's own protection
      responses:
        "204": {description: Ended.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/restore:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
    post:
      operationId: restoreNamespace
      summary: Restore a namespace's tables and views to one instant, in one transaction
      parameters:
        - $ref: "undo.yaml#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/NamespaceRestore"}}}
      responses:
        "200":
          description: What changed, or would.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/NamespaceRecovery"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/undrop:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    post:
      operationId: undropTable
      summary: Bring a dropped table back, with its grants
      parameters:
        - $ref: "undo.yaml#/components/parameters/idempotencyKey"
      requestBody:
        content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Undrop"}}}
      responses:
        "200":
          description: What came back, or would.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Recovery"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "406": {$ref: "common.yaml#/components/responses/Encrypted"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "undo.yaml#/components/responses/FileMissing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/versions:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: listTableVersions
      summary: List a table's versions
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Newest first, and in pages even without `pageToken`.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/VersionList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/restore:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    post:
      operationId: restoreTable
      summary: Restore a table to an earlier version or time, by a new commit
      parameters:
        - $ref: "undo.yaml#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Restore"}}}
      responses:
        "200":
          description: What changed, or would.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Recovery"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "406": {$ref: "common.yaml#/components/responses/Encrypted"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "undo.yaml#/components/responses/FileMissing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/protection:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: getTableProtection
      summary: Read a table's protection
      responses:
        "200":
          description: Its own, and whether it inherits one.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Protection"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: protectTable
      summary: Protect a table against drops
      responses:
        "204": {description: Protected.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: unprotectTable
      summary: End a table's own protection
      responses:
        "204": {description: Ended.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/views/{view}/undrop:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "#/components/parameters/view"
    post:
      operationId: undropView
      summary: Bring a dropped view back, with its grants
      parameters:
        - $ref: "undo.yaml#/components/parameters/idempotencyKey"
      requestBody:
        content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Undrop"}}}
      responses:
        "200":
          description: What came back, or would.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Recovery"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "undo.yaml#/components/responses/FileMissing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/views/{view}/versions:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "#/components/parameters/view"
    get:
      operationId: listViewVersions
      summary: List a view's versions
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Newest first, and in pages even without `pageToken`.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/VersionList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/views/{view}/restore:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "#/components/parameters/view"
    post:
      operationId: restoreView
      summary: Restore a view to an earlier version or time, by a new commit
      parameters:
        - $ref: "undo.yaml#/components/parameters/idempotencyKey"
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Restore"}}}
      responses:
        "200":
          description: What changed, or would.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Recovery"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "undo.yaml#/components/responses/FileMissing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/views/{view}/protection:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "#/components/parameters/view"
    get:
      operationId: getViewProtection
      summary: Read a view's protection
      responses:
        "200":
          description: Its own, and whether it inherits one.
          content: {application/json: {schema: {$ref: "undo.yaml#/components/schemas/Protection"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: protectView
      summary: Protect a view against drops
      responses:
        "204": {description: Protected.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: unprotectView
      summary: End a view's own protection
      responses:
        "204": {description: Ended.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/health:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: listTableHealth
      summary: List a warehouse's tables, worst first
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: The tables that the caller may see, with their kept figures. Damaged ones lead, then by score.
          content: {application/json: {schema: {$ref: "health.yaml#/components/schemas/TableHealthList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}


  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/jobs:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: listTableJobs
      summary: List a table's jobs
      parameters:
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/jobType"
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Jobs, newest first.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/JobList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    post:
      operationId: createJob
      summary: Queue a maintenance job
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/JobRequest"}}}
      responses:
        "202":
          description: The job.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Job"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/jobs/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: cancelJob
      summary: Cancel a maintenance job
      description: A running job stops at its next step. What it has done stays done.
      responses:
        "200":
          description: The job.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Job"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/jobs/lease:
    post:
      operationId: leaseJob
      summary: Lease a compaction to a worker
      description: The job that has been due longest, of the tables that the caller may write.
      requestBody:
        content: {application/json: {schema: {$ref: "workers.yaml#/components/schemas/LeaseRequest"}}}
      responses:
        "200":
          description: The lease.
          content: {application/json: {schema: {$ref: "workers.yaml#/components/schemas/LeaseReply"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/jobs/{id}/plan:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: planJob
      summary: Say what a leased job should rewrite now
      description: 409 once the job has ended, or has passed to another worker.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "workers.yaml#/components/schemas/PlanRequest"}}}
      responses:
        "200":
          description: The plan.
          content: {application/json: {schema: {$ref: "workers.yaml#/components/schemas/CompactionPlan"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "406": {$ref: "common.yaml#/components/responses/Encrypted"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "422": {$ref: "common.yaml#/components/responses/Damaged"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/jobs/{id}/renew:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: renewJob
      summary: Extend a worker's lease, and save its progress
      description: 409 once the job has ended, or has passed to another worker.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "workers.yaml#/components/schemas/Renewal"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/jobs/{id}/finish:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: finishJob
      summary: End a worker's attempt
      description: 409 once the job has ended, or has passed to another worker.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "workers.yaml#/components/schemas/Outcome"}}}
      responses:
        "204": {description: Done.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/policy:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getWarehousePolicy
      summary: Read a warehouse's own maintenance policy
      responses:
        "200":
          description: Empty if it has none.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: putWarehousePolicy
      summary: Set or replace a warehouse's maintenance policy
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
      responses:
        "200":
          description: The policy as it is kept.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: deleteWarehousePolicy
      summary: Remove a warehouse's own maintenance policy
      responses:
        "204": {description: It has none now.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/policy/effective:
    parameters:
      - $ref: "#/components/parameters/name"
    get:
      operationId: getEffectiveWarehousePolicy
      summary: Read the policy that holds for a warehouse
      responses:
        "200":
          description: Each field from the innermost policy that has it.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/EffectivePolicy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/policy:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
    get:
      operationId: getNamespacePolicy
      summary: Read a namespace's own maintenance policy
      responses:
        "200":
          description: Empty if it has none.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: putNamespacePolicy
      summary: Set or replace a namespace's maintenance policy
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
      responses:
        "200":
          description: The policy as it is kept.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: deleteNamespacePolicy
      summary: Remove a namespace's own maintenance policy
      responses:
        "204": {description: It has none now.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/policy/effective:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
    get:
      operationId: getEffectiveNamespacePolicy
      summary: Read the policy that holds for a namespace
      responses:
        "200":
          description: Each field from the innermost policy that has it.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/EffectivePolicy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/policy:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: getTablePolicy
      summary: Read a table's own maintenance policy
      responses:
        "200":
          description: Empty if it has none.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: putTablePolicy
      summary: Set or replace a table's maintenance policy
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
      responses:
        "200":
          description: The policy as it is kept.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Policy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: deleteTablePolicy
      summary: Remove a table's own maintenance policy
      responses:
        "204": {description: It has none now.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/policy/effective:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: getEffectiveTablePolicy
      summary: Read the policy that holds for a table
      responses:
        "200":
          description: Each field from the innermost policy that has it.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/EffectivePolicy"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/jobs:
    get:
      operationId: listJobs
      summary: List jobs
      parameters:
        - $ref: "#/components/parameters/warehouse"
        - $ref: "#/components/parameters/state"
        - $ref: "#/components/parameters/jobType"
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Jobs, newest first.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/JobList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getJob
      summary: Read a job
      responses:
        "200":
          description: The job.
          content: {application/json: {schema: {$ref: "maintenance.yaml#/components/schemas/Job"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/whoami:
    get:
      operationId: whoAmI
      summary: Name the caller and its roles
      responses:
        "200":
          description: The caller.
          content: {application/json: {schema: {$ref: "#/components/schemas/Caller"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/principals:
    get:
      operationId: listPrincipals
      summary: List principals
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Principals, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/PrincipalList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    post:
      operationId: createPrincipal
      summary: Create a principal with a random secret
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewPrincipal"}}}
      responses:
        "200":
          description: The only reply that shows this secret.
          content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/principals/{principal}:
    parameters:
      - $ref: "#/components/parameters/principal"
    put:
      operationId: putPrincipal
      summary: Create or change a principal
      description: A field that is left out keeps its value.
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/PrincipalSettings"}}}
      responses:
        "200":
          description: The principal.
          content: {application/json: {schema: {$ref: "#/components/schemas/Principal"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    get:
      operationId: getPrincipal
      summary: Read a principal
      responses:
        "200":
          description: The principal.
          content: {application/json: {schema: {$ref: "#/components/schemas/Principal"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    delete:
      operationId: deletePrincipal
      summary: Delete a principal, with its grants and memberships
      responses:
        "204": {description: Deleted. What it owned has no owner.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/principals/{principal}/secrets:
    parameters:
      - $ref: "#/components/parameters/principal"
    post:
      operationId: rotateSecret
      summary: Make a new random secret
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Rotation"}}}
      responses:
        "200":
          description: The only reply that shows this secret.
          content: {application/json: {schema: {$ref: "#/components/schemas/Credential"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "409": {$ref: "common.yaml#/components/responses/Conflict"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/principals/{principal}/secrets/{id}:
    parameters:
      - $ref: "#/components/parameters/principal"
      - $ref: "#/components/parameters/id"
    delete:
      operationId: retireSecret
      summary: Retire a secret, and end the tokens that came from it
      responses:
        "204": {description: Retired.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/principals/{principal}/roles:
    parameters:
      - $ref: "#/components/parameters/principal"
    get:
      operationId: listRolesHeld
      summary: List a principal's built-in roles
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Roles, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/RoleList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/principals/{principal}/owned:
    parameters:
      - $ref: "#/components/parameters/principal"
    get:
      operationId: listOwned
      summary: List what a principal owns
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Namespaces, tables, views and functions.
          content: {application/json: {schema: {$ref: "#/components/schemas/ObjectList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/roles:
    get:
      operationId: listRoles
      summary: List built-in roles
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Roles, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/RoleList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/roles/{role}:
    parameters:
      - $ref: "#/components/parameters/role"
    put:
      operationId: putRole
      summary: Create a role, unless it exists
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Nothing"}}}
      responses:
        "200":
          description: The role.
          content: {application/json: {schema: {$ref: "#/components/schemas/Named"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    get:
      operationId: getRole
      summary: Test for a role
      responses:
        "200":
          description: The role.
          content: {application/json: {schema: {$ref: "#/components/schemas/Named"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    delete:
      operationId: deleteRole
      summary: Delete a role, with its grants
      responses:
        "204": {description: Deleted.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/roles/{role}/members:
    parameters:
      - $ref: "#/components/parameters/role"
    get:
      operationId: listMembers
      summary: List a role's members
      parameters:
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Principals, by name.
          content: {application/json: {schema: {$ref: "#/components/schemas/MemberList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/roles/{role}/members/{principal}:
    parameters:
      - $ref: "#/components/parameters/role"
      - $ref: "#/components/parameters/principal"
    put:
      operationId: addMember
      summary: Add a principal to a role
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Nothing"}}}
      responses:
        "204": {description: It is a member.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    delete:
      operationId: removeMember
      summary: Remove a principal from a role
      responses:
        "204": {description: It is not a member.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/grants:
    post:
      operationId: grant
      summary: Grant a privilege
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}
      responses:
        "200":
          description: The grant, new or not.
          content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
    get:
      operationId: listGrants
      summary: List the grants made to a name, on one object, or both
      parameters:
        - $ref: "#/components/parameters/holdingPrincipal"
        - $ref: "#/components/parameters/holdingRole"
        - {name: server, in: query, description: Only the grants on the server itself., schema: {type: boolean}}
        - $ref: "#/components/parameters/warehouse"
        - $ref: "#/components/parameters/inNamespace"
        - $ref: "#/components/parameters/onTable"
        - $ref: "#/components/parameters/onView"
        - $ref: "#/components/parameters/onFunction"
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Grants, oldest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/GrantList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/grants/revoke:
    post:
      operationId: revoke
      summary: Revoke a grant
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}
      responses:
        "200":
          description: The grant no longer holds.
          content: {application/json: {schema: {$ref: "#/components/schemas/Revocation"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/access/check:
    post:
      operationId: checkAccess
      summary: Ask whether a principal has a privilege, and through what
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/AccessQuestion"}}}
      responses:
        "200":
          description: The answer.
          content: {application/json: {schema: {$ref: "#/components/schemas/AccessAnswer"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/owner:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
    get:
      operationId: getNamespaceOwner
      summary: Name a namespace's owner
      responses:
        "200":
          description: The owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: putNamespaceOwner
      summary: Hand a namespace to another owner
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
      responses:
        "200":
          description: The new owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/tables/{table}/owner:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/table"
    get:
      operationId: getTableOwner
      summary: Name a table's owner
      responses:
        "200":
          description: The owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: putTableOwner
      summary: Hand a table to another owner
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
      responses:
        "200":
          description: The new owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/views/{view}/owner:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "#/components/parameters/view"
    get:
      operationId: getViewOwner
      summary: Name a view's owner
      responses:
        "200":
          description: The owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: putViewOwner
      summary: Hand a view to another owner
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
      responses:
        "200":
          description: The new owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/warehouses/{name}/namespaces/{namespace}/functions/{function}/owner:
    parameters:
      - $ref: "#/components/parameters/name"
      - $ref: "common.yaml#/components/parameters/namespace"
      - $ref: "common.yaml#/components/parameters/function"
    get:
      operationId: getFunctionOwner
      summary: Name a function's owner
      responses:
        "200":
          description: The owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    put:
      operationId: putFunctionOwner
      summary: Hand a function to another owner
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
      responses:
        "200":
          description: The new owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Owner"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}

  /management/v1/events:
    get:
      operationId: listEvents
      summary: Read or follow the events that the caller may see
      parameters:
        - $ref: "#/components/parameters/after"
        - {name: before, in: query, description: "A cursor, or `now`: read backwards from there.", schema: {type: string}}
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/eventCount"
        - $ref: "#/components/parameters/warehouse"
        - $ref: "#/components/parameters/inNamespace"
        - $ref: "#/components/parameters/onTable"
        - $ref: "#/components/parameters/onView"
        - $ref: "#/components/parameters/onFunction"
        - $ref: "#/components/parameters/madeBy"
        - $ref: "#/components/parameters/kind"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: Events, oldest first; with `before`, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/EventPage"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "410": {$ref: "common.yaml#/components/responses/Expired"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/search:
    get:
      operationId: search
      summary: Find the warehouses, namespaces, tables, views and functions that the caller may see, by name
      parameters:
        - name: q
          in: query
          required: true
          description: >-
            Up to 20 words, parted by spaces or dots, in any letter case. The last must be in the object's own name, and
            the others in its full name.
          schema: {type: string, minLength: 1, maxLength: 1024}
        - $ref: "#/components/parameters/warehouse"
        - $ref: "common.yaml#/components/parameters/pageToken"
        - $ref: "common.yaml#/components/parameters/pageSize"
      responses:
        "200":
          description: Whole names first, then those that begin so, then the rest; in pages even without `pageToken`.
          content: {application/json: {schema: {$ref: "#/components/schemas/ObjectList"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /management/v1/sign-in:
    get:
      operationId: listWaysToSignIn
      summary: Say how a browser can sign in
      security: []
      responses:
        "200":
          description: The ways.
          content: {application/json: {schema: {$ref: "console.yaml#/components/schemas/Ways"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
  /management/v1/sign-in/{issuer}:
    parameters:
      - {name: issuer, in: path, required: true, schema: {type: string}}
    get:
      operationId: beginSignIn
      summary: Say where to send a browser, for the code flow with PKCE
      security: []
      responses:
        "200":
          description: From the settings, and the issuer's discovery document.
          content: {application/json: {schema: {$ref: "console.yaml#/components/schemas/Authorization"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
    post:
      operationId: finishSignIn
      summary: Redeem a code or a refresh token at the issuer
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "console.yaml#/components/schemas/Redemption"}}}
      responses:
        "200":
          description: The issuer's access token, or its ID token if Serac accepts only that.
          content: {application/json: {schema: {$ref: "console.yaml#/components/schemas/Tokens"}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /:
    get:
      operationId: leadToConsole
      summary: Lead a browser to the console
      security: []
      responses:
        "302": {description: To `/ui/`.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
  /ui:
    get:
      operationId: getConsole
      summary: The console's page, if the path ends with a slash
      security: []
      responses:
        "200":
          description: The file.
          content: {"text/html": {schema: {type: string}}}
        "302": {description: To `/ui/`.}
        "304": {description: Unchanged.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
  /ui/{file}:
    get:
      operationId: getConsoleFile
      summary: One of the console's files
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The file.
          content: {"*/*": {schema: {type: string}}}
        "304": {description: Unchanged.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}
  /ui/pages/{file}:
    get:
      operationId: getConsolePage
      summary: The script of one of the console's pages
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: The file.
          content: {"text/javascript": {schema: {type: string}}}
        "304": {description: Unchanged.}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /healthz:
    get:
      operationId: isAlive
      summary: Liveness, which does not depend on the database
      security: []
      responses:
        "200":
          description: The process answers.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}

  /readyz:
    get:
      operationId: isReady
      summary: Readiness
      security: []
      responses:
        "200":
          description: The database answers and the server is not stopping.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics, on `health_listen` only
      security: []
      responses:
        "200":
          description: The text format.
          content: {text/plain: {schema: {type: string}}}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "404": {$ref: "common.yaml#/components/responses/Missing"}
  /relay/v1/delete:
    post:
      operationId: relayDelete
      summary: Carry out an engine's S3 batch delete, for which a table's `sign` route gave this address and a ticket
      security:
        - ticket: []
      requestBody:
        required: true
        content: {application/xml: {schema: {type: string}}}
      responses:
        "200":
          description: S3's `DeleteResult`. Every key is gone.
          content: {application/xml: {schema: {type: string}}}
        "400": {$ref: "common.yaml#/components/responses/Invalid"}
        "401": {$ref: "common.yaml#/components/responses/SignIn"}
        "403": {$ref: "common.yaml#/components/responses/Forbidden"}
        "413": {$ref: "common.yaml#/components/responses/TooLarge"}
        "429": {$ref: "common.yaml#/components/responses/Busy"}
        "500": {$ref: "common.yaml#/components/responses/Unknown"}
        "503": {$ref: "common.yaml#/components/responses/Unavailable"}

components:
  securitySchemes:
    ticket: {type: apiKey, in: header, name: X-Serac-Ticket}
    bearer: {$ref: "common.yaml#/components/securitySchemes/bearer"}

  parameters:
    name: {name: name, in: path, required: true, schema: {$ref: "#/components/schemas/WarehouseName"}}
    id: {name: id, in: path, required: true, schema: {type: string, format: uuid}}
    warehouse: {name: warehouse, in: query, schema: {$ref: "#/components/schemas/WarehouseName"}}
    state: {name: state, in: query, schema: {$ref: "maintenance.yaml#/components/schemas/JobState"}}
    jobType: {name: type, in: query, schema: {$ref: "maintenance.yaml#/components/schemas/JobType"}}
    view: {name: view, in: path, required: true, schema: {$ref: "common.yaml#/components/schemas/Name"}}
    principal: {name: principal, in: path, required: true, schema: {$ref: "#/components/schemas/Subject"}}
    role: {name: role, in: path, required: true, schema: {$ref: "#/components/schemas/Subject"}}
    holdingPrincipal: {name: principal, in: query, schema: {$ref: "#/components/schemas/Subject"}}
    holdingRole: {name: role, in: query, schema: {$ref: "#/components/schemas/Subject"}}
    inNamespace: {name: namespace, in: query, description: "The levels, joined with `%1F`.", schema: {type: string}}
    onTable: {name: table, in: query, schema: {$ref: "common.yaml#/components/schemas/Name"}}
    onView: {name: view, in: query, schema: {$ref: "common.yaml#/components/schemas/Name"}}
    onFunction: {name: function, in: query, schema: {$ref: "common.yaml#/components/schemas/Name"}}
    after:
      name: after
      in: query
      description: A reply's `cursor`, or `now`. Without it, the feed starts at the oldest event that is kept.
      schema: {type: string}
    wait:
      name: wait
      in: query
      description: Seconds to wait for an event. Anything above 60 is taken as 60.
      schema: {type: integer, minimum: 0, default: 0}
    eventCount:
      name: pageSize
      in: query
      description: Anything above 10,000 is taken as 10,000.
      schema: {type: integer, minimum: 1, default: 1000}
    madeBy: {name: principal, in: query, description: The `caller` or the `engine`., schema: {type: string}}
    kind: {name: kind, in: query, description: "Comma-separated, whole or up to the dot.", schema: {type: string}}
    since: {name: since, in: query, description: "RFC 3339, or a date in UTC.", schema: {type: string}}
    until: {name: until, in: query, description: "Like `since`, and not included.", schema: {type: string}}

  schemas:
    WarehouseName:
      description: Also its `prefix` in the catalog API.
      type: string
      pattern: "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
      not: {enum: [config, oauth, aws]}
    WarehouseFields:
      type: object
      required: [location]
      properties:
        name: {$ref: "#/components/schemas/WarehouseName", description: "In a request, it must be the path's."}
        location:
          description: Its scheme picks the driver. A `file:` location must lie in one of the server's `file_roots`.
          type: string
          examples: ["s3://lake/prod", "file:///srv/lake"]
        extra-locations:
          $ref: "common.yaml#/components/schemas/Strings"
          description: More roots in the same store, where tables may also lie.
        storage: {$ref: "#/components/schemas/Storage"}
        purge-grace-seconds: {type: integer, minimum: 0, default: 604800}
        scan-planning-mode: {enum: [client, server], description: Without it each engine chooses.}
    WarehouseSettings:
      $ref: "#/components/schemas/WarehouseFields"
      unevaluatedProperties: false
      properties:
        name: {$ref: "#/components/schemas/WarehouseName", description: "If given, the one in the path."}
    Warehouse:
      $ref: "#/components/schemas/WarehouseFields"
      required: [name, extra-locations, storage, purge-grace-seconds]
      unevaluatedProperties: false
      properties:
        storage:
          propertyNames: {not: {enum: [secret-access-key, account-key, client-secret, service-account-key, keytab]}}
    ShownWarehouse:
      description: A caller who only holds something inside it sees only its name.
      oneOf: [{$ref: "#/components/schemas/Warehouse"}, {$ref: "#/components/schemas/Named"}]
    WarehouseList:
      type: object
      required: [warehouses, next-page-token]
      additionalProperties: false
      properties:
        warehouses: {type: array, items: {$ref: "#/components/schemas/ShownWarehouse"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
    Storage:
      description: The location's scheme picks the form. The `file` driver takes only `delegation`, and only `none`.
      anyOf:
        - $ref: "#/components/schemas/S3Storage"
        - $ref: "#/components/schemas/AzureStorage"
        - $ref: "#/components/schemas/GcsStorage"
        - $ref: "#/components/schemas/HdfsStorage"
    StorageSecret: {type: string, writeOnly: true, description: Encrypted with `secret_key` at rest.}
    CaCertificate: {type: string, description: "PEM certificates, trusted in place of the system's authorities."}
    VendingStorage:
      type: object
      properties:
        endpoint: {type: string, description: Where Serac reaches the store.}
        client-endpoint: {type: string, description: "Where engines reach it, if that differs."}
        ca-certificate: {$ref: "#/components/schemas/CaCertificate"}
        credential-lifetime-seconds: {type: integer, minimum: 900, maximum: 43200, default: 3600}
        advertised-lifetime-seconds:
          description: Tells clients an expiry earlier than the real one, so that they refresh sooner.
          type: integer
          minimum: 301
    S3Storage:
      $ref: "#/components/schemas/VendingStorage"
      unevaluatedProperties: false
      properties:
        sts-endpoint: {type: string}
        region: {type: string}
        path-style-access: {type: boolean}
        identity: {enum: [keys, web-identity, container, instance], default: keys}
        access-key-id: {type: string}
        secret-access-key: {$ref: "#/components/schemas/StorageSecret"}
        role-arn: {type: string, description: The role to assume when vending.}
        external-id: {type: string, minLength: 2, maxLength: 1224}
        sign-forwarded-prefix: {type: boolean, default: true, description: "For remote signing, off AWS."}
        sse-kms-key: {type: string, description: "Encrypts new files. On AWS, a key's ARN."}
        delegation: {enum: [vended-credentials, remote-signing, none], default: vended-credentials}
    AzureStorage:
      $ref: "#/components/schemas/VendingStorage"
      unevaluatedProperties: false
      properties:
        identity: {enum: [account-key, service-principal, workload-identity]}
        account-key: {$ref: "#/components/schemas/StorageSecret"}
        tenant-id: {type: string}
        client-id: {type: string}
        client-secret: {$ref: "#/components/schemas/StorageSecret"}
        authority-host: {type: string}
        credential-scope: {enum: [directory, container], default: directory}
        delegation: {enum: [vended-credentials, none], default: vended-credentials}
    GcsStorage:
      $ref: "#/components/schemas/VendingStorage"
      unevaluatedProperties: false
      properties:
        sts-endpoint: {type: string}
        iam-endpoint: {type: string}
        identity: {enum: [service-account-key, workload-identity], default: service-account-key}
        service-account-key:
          description: The key file, as an object or as its text. Encrypted with `secret_key` at rest.
          type: [object, string]
          writeOnly: true
        impersonate: {type: string, description: A service account's address.}
        project-id: {type: string}
        delegation: {enum: [vended-credentials, none], default: vended-credentials}
    HdfsStorage:
      type: object
      additionalProperties: false
      properties:
        name-nodes: {type: [array, string], items: {type: string}, description: Their WebHDFS URLs.}
        data-nodes: {type: [array, string], items: {type: string}, description: Those that Serac may be sent to.}
        user: {type: string}
        principal: {type: string}
        keytab: {$ref: "#/components/schemas/StorageSecret"}
        ca-certificate: {$ref: "#/components/schemas/CaCertificate"}
        delegation: {enum: [none]}

    Subject:
      $ref: "common.yaml#/components/schemas/Name"
      description: A built-in name has no colon. An issuer's user or group is `ISSUER:NAME`.
    Nothing: {type: object, additionalProperties: false}
    Named:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: {$ref: "common.yaml#/components/schemas/Name"}
    Caller:
      type: object
      required: [name, roles, administrator]
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/Subject"}
        roles: {$ref: "common.yaml#/components/schemas/Strings"}
        administrator: {type: boolean, description: Whether it has `manage` on the server.}
        engine: {$ref: "#/components/schemas/Subject", description: The trusted engine that acts for it.}
    PrincipalFlags:
      type: object
      properties:
        disabled: {type: boolean, description: Disabling it ends its tokens for good.}
        trusted-engine: {type: boolean, description: Lets it act for its end users.}
        user-issuer:
          description: The issuer whose users it acts for. Empty or never set, it acts for built-in principals.
          type: string
    NewPrincipal:
      $ref: "#/components/schemas/PrincipalFlags"
      required: [name]
      unevaluatedProperties: false
      properties:
        name: {$ref: "#/components/schemas/Subject"}
    PrincipalSettings:
      $ref: "#/components/schemas/PrincipalFlags"
      unevaluatedProperties: false
      properties:
        client-id: {type: string, pattern: "^[^:]+$", description: By default the name.}
        client-secret: {type: string, minLength: 32, writeOnly: true}
        overlap-seconds: {$ref: "#/components/schemas/Overlap", default: 0}
    Rotation:
      type: object
      additionalProperties: false
      properties:
        overlap-seconds: {$ref: "#/components/schemas/Overlap", default: 86400}
    Overlap: {type: integer, minimum: 0, maximum: 31622400, description: How much longer the older secrets work.}
    Principal:
      $ref: "#/components/schemas/PrincipalFlags"
      required: [name, disabled, trusted-engine, created-at, secrets]
      unevaluatedProperties: false
      properties:
        name: {$ref: "#/components/schemas/Subject"}
        client-id: {type: string}
        created-at: {type: string, format: date-time}
        secrets:
          description: Those that work, oldest first.
          type: array
          maxItems: 10
          items:
            type: object
            required: [id, created-at]
            additionalProperties: false
            properties:
              id: {type: string, format: uuid}
              created-at: {type: string, format: date-time}
              expires-at: {type: string, format: date-time}
    Credential:
      type: object
      required: [name, client-id, client-secret, secret-id]
      additionalProperties: false
      properties:
        name: {$ref: "#/components/schemas/Subject"}
        client-id: {type: string}
        client-secret: {type: string, minLength: 32}
        secret-id: {type: string, format: uuid}
    PrincipalList:
      type: object
      required: [principals, next-page-token]
      additionalProperties: false
      properties:
        principals: {type: array, items: {$ref: "#/components/schemas/Principal"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
    RoleList:
      type: object
      required: [roles, next-page-token]
      additionalProperties: false
      properties:
        roles: {type: array, items: {$ref: "#/components/schemas/Named"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
    MemberList:
      type: object
      required: [members, next-page-token]
      additionalProperties: false
      properties:
        members: {type: array, items: {$ref: "#/components/schemas/Named"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}

    ObjectFields:
      description: With none of these, the object is the server. In a request, none may be null.
      type: object
      dependentRequired: {namespace: [warehouse], table: [namespace], view: [namespace], function: [namespace]}
      not: {anyOf: [{required: [table, view]}, {required: [table, function]}, {required: [view, function]}]}
      properties:
        warehouse: {$ref: "#/components/schemas/WarehouseName"}
        namespace: {$ref: "common.yaml#/components/schemas/Namespace"}
        table: {$ref: "common.yaml#/components/schemas/Name"}
        view: {$ref: "common.yaml#/components/schemas/Name"}
        function: {$ref: "common.yaml#/components/schemas/Name"}
    Object:
      $ref: "#/components/schemas/ObjectFields"
      unevaluatedProperties: false
    ObjectList:
      type: object
      required: [objects, next-page-token]
      additionalProperties: false
      properties:
        objects: {type: array, items: {$ref: "#/components/schemas/Object"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
    Privilege: {enum: [describe, read, write, create, manage]}
    Grant:
      $ref: "#/components/schemas/ObjectFields"
      required: [privilege]
      oneOf: [{required: [principal]}, {required: [role]}]
      unevaluatedProperties: false
      properties:
        principal: {$ref: "#/components/schemas/Subject"}
        role: {$ref: "#/components/schemas/Subject"}
        privilege: {$ref: "#/components/schemas/Privilege"}
    GrantList:
      type: object
      required: [grants, next-page-token]
      additionalProperties: false
      properties:
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
    Revocation:
      type: object
      required: [revoked]
      additionalProperties: false
      properties:
        revoked: {type: boolean, description: Whether there was such a grant.}
    Owner:
      type: object
      required: [owner]
      additionalProperties: false
      properties:
        owner: {type: [string, "null"], description: "Null, in a reply only, if the owner has been deleted."}
    Ownership:
      $ref: "#/components/schemas/ObjectFields"
      required: [owner]
      unevaluatedProperties: false
      properties:
        owner: {$ref: "#/components/schemas/Subject"}
    AccessQuestion:
      $ref: "#/components/schemas/ObjectFields"
      required: [privilege]
      unevaluatedProperties: false
      properties:
        principal: {$ref: "#/components/schemas/Subject", description: By default the caller.}
        groups: {$ref: "common.yaml#/components/schemas/Strings", description: Those that its token would list.}
        privilege: {$ref: "#/components/schemas/Privilege"}
    AccessAnswer:
      type: object
      required: [allowed, through]
      additionalProperties: false
      properties:
        allowed: {type: boolean}
        through:
          type: array
          items:
            oneOf: [{$ref: "#/components/schemas/Grant"}, {$ref: "#/components/schemas/Ownership"}]
        disabled: {const: true, description: "The principal is disabled, so nothing is allowed."}

    Event:
      description: Each kind has further fields, which docs/events.md lists.
      $ref: "#/components/schemas/ObjectFields"
      required: [id, time, kind, caller, change-id]
      properties:
        id: {type: string, description: Also a cursor.}
        time: {type: string, format: date-time}
        kind: {type: string, pattern: "^(warehouse|namespace|table|view|function|principal|role|grant|owner|protection|job|policy)[.][a-z-]+$"}
        caller: {$ref: "#/components/schemas/Subject"}
        engine: {$ref: "#/components/schemas/Subject"}
        change-id: {type: string, format: uuid, description: The same for all events of one transaction.}
        object-id: {type: string, format: uuid, description: The same across a rename.}
        from: {$ref: "#/components/schemas/Object"}
    EventPage:
      type: object
      required: [events, cursor, more]
      additionalProperties: false
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        cursor: {type: string, description: The next request's `after`.}
        more: {type: boolean, description: "There is more to look through, even if this page is empty."}

    Health:
      type: object
      required: [status]
      properties:
        status: {type: string}
