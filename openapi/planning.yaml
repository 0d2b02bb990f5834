openapi: 3.1.0
info:
  title: Scan plans
  version: "1"

components:
  schemas:
    ScanRequest:
      description: Without a snapshot or a range, the newest snapshot of `main`.
      type: object
      properties:
        snapshot-id: {type: integer, format: int64}
        start-snapshot-id: {type: integer, format: int64, description: Appends after this one are planned.}
        end-snapshot-id: {type: integer, format: int64}
        use-snapshot-schema: {type: boolean, default: false}
        case-sensitive: {type: boolean, default: true}
        filter: {$ref: "#/components/schemas/Predicate"}
        select: {$ref: "common.yaml#/components/schemas/Strings", description: Is checked, and changes no plan.}
        stats-fields: {$ref: "common.yaml#/components/schemas/Strings"}
        min-rows-requested: {type: integer, minimum: 0, description: May end the first page early.}
    Predicate:
      description: Any of the protocol's, in its present form or the older one with `term` and `value`.
      type: [boolean, object]
      required: [type]
      examples: [{type: gt, term: id, value: 5}]
    TaskRequest:
      type: object
      required: [plan-task]
      properties:
        plan-task: {type: string}

    Page:
      type: object
      required: [plan-tasks, file-scan-tasks, delete-files]
      properties:
        plan-tasks:
          $ref: "common.yaml#/components/schemas/Strings"
          description: The rest of the plan. Each gives a page, which may have more.
        file-scan-tasks:
          type: array
          items:
            type: object
            required: [data-file, residual-filter]
            additionalProperties: false
            properties:
              data-file: {$ref: "#/components/schemas/File"}
              delete-file-references: {type: array, minItems: 1, items: {type: integer, minimum: 0}}
              residual-filter: {$ref: "#/components/schemas/Predicate"}
        delete-files: {type: array, items: {$ref: "#/components/schemas/File"}}
    LaterPage:
      $ref: "#/components/schemas/Page"
      unevaluatedProperties: false
    FirstPage:
      $ref: "#/components/schemas/Page"
      required: [status, storage-credentials]
      properties:
        status: {const: completed}
        storage-credentials: {$ref: "catalog.yaml#/components/schemas/CredentialList"}
    NewPlan:
      $ref: "#/components/schemas/FirstPage"
      required: [plan-id]
      unevaluatedProperties: false
      properties:
        plan-id: {type: string}
    KeptPlan:
      oneOf:
        - {$ref: "#/components/schemas/FirstPage", unevaluatedProperties: false}
        - {const: {status: cancelled}}

    File:
      type: object
      required: [content, spec-id, partition, file-path, file-format, record-count, file-size-in-bytes]
      additionalProperties: false
      properties:
        content: {enum: [data, position-deletes, equality-deletes]}
        spec-id: {type: integer}
        partition: {type: array, items: {type: [boolean, number, string, "null"]}}
        file-path: {type: string}
        file-format: {enum: [avro, orc, parquet, puffin]}
        record-count: {type: integer}
        file-size-in-bytes: {type: integer}
        sort-order-id: {type: integer}
        first-row-id: {type: integer}
        key-metadata: {$ref: "#/components/schemas/Hexadecimal"}
        split-offsets: {$ref: "#/components/schemas/Integers"}
        equality-ids: {$ref: "#/components/schemas/Integers"}
        referenced-data-file: {type: string}
        content-offset: {type: integer}
        content-size-in-bytes: {type: integer}
        column-sizes: {$ref: "#/components/schemas/Counts"}
        value-counts: {$ref: "#/components/schemas/Counts"}
        null-value-counts: {$ref: "#/components/schemas/Counts"}
        nan-value-counts: {$ref: "#/components/schemas/Counts"}
        lower-bounds: {$ref: "#/components/schemas/Bounds"}
        upper-bounds: {$ref: "#/components/schemas/Bounds"}
    Integers: {type: array, items: {type: integer}}
    Hexadecimal: {type: string, pattern: "^([0-9A-F]{2})*$"}
    Counts:
      type: object
      required: [keys, values]
      properties:
        keys: {$ref: "#/components/schemas/Integers"}
        values: {$ref: "#/components/schemas/Integers"}
    Bounds:
      description: In the format's binary form, as Java reads them.
      type: object
      required: [keys, values]
      properties:
        keys: {$ref: "#/components/schemas/Integers"}
        values: {type: array, items: {$ref: "#/components/schemas/Hexadecimal"}}
