openapi: 3.1.0
info:
  title: Table, view and function metadata as Serac reads and writes it
  version: "1"
  description: Fields that are not listed here survive in a table's or view's file from one version to the next.

components:
  schemas:
    Table:
      type: object
      required: [format-version, location, last-updated-ms, last-column-id]
      properties:
        format-version: {enum: [1, 2, 3]}
        table-uuid: {type: string, format: uuid}
        location: {type: string}
        properties: {$ref: "common.yaml#/components/schemas/StringMap"}
        last-updated-ms: {type: integer}
        last-sequence-number: {type: integer, minimum: 0}
        last-column-id: {type: integer, minimum: 0}
        last-partition-id: {type: integer}
        next-row-id: {type: integer, minimum: 0}
        schemas: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Schema"}}
        current-schema-id: {type: integer}
        partition-specs: {type: array, minItems: 1, items: {$ref: "#/components/schemas/PartitionSpec"}}
        default-spec-id: {type: integer}
        sort-orders: {type: array, minItems: 1, items: {$ref: "#/components/schemas/SortOrder"}}
        default-sort-order-id: {type: integer}
        snapshots: {type: array, items: {$ref: "#/components/schemas/Snapshot"}}
        current-snapshot-id: {type: [integer, "null"], description: "-1, null and absence all mean none."}
        refs: {type: object, additionalProperties: {$ref: "#/components/schemas/Ref"}}
        snapshot-log:
          description: Where `main` has pointed, oldest first.
          type: array
          items:
            type: object
            required: [timestamp-ms, snapshot-id]
            properties: {timestamp-ms: {type: integer}, snapshot-id: {type: integer}}
        metadata-log:
          description: Earlier files, oldest first, up to `write.metadata.previous-versions-max`.
          type: array
          items:
            type: object
            required: [timestamp-ms, metadata-file]
            properties: {timestamp-ms: {type: integer}, metadata-file: {type: string}}
        statistics: {type: array, items: {$ref: "#/components/schemas/Statistics"}}
        partition-statistics: {type: array, items: {$ref: "#/components/schemas/PartitionStatistics"}}
        encryption-keys: {type: array, items: {$ref: "#/components/schemas/EncryptionKey"}}
      allOf:
        - if: {properties: {format-version: {minimum: 2}}}
          then:
            required:
              [table-uuid, last-sequence-number, schemas, current-schema-id, partition-specs, default-spec-id,
               last-partition-id, sort-orders, default-sort-order-id]
        - if: {properties: {format-version: {minimum: 3}}}
          then: {required: [next-row-id]}

    Schema:
      $ref: "#/components/schemas/Struct"
      properties:
        schema-id: {type: integer}
        identifier-field-ids: {type: array, items: {type: integer}}
    Type:
      anyOf:
        - {type: string, examples: [long, "decimal(9, 2)", "fixed[16]", timestamptz_ns, variant]}
        - $ref: "#/components/schemas/Struct"
        - $ref: "#/components/schemas/List"
        - $ref: "#/components/schemas/Map"
    Struct:
      type: object
      required: [type, fields]
      properties:
        type: {const: struct}
        fields:
          type: array
          items:
            type: object
            required: [id, name, required, type]
            properties:
              id: {type: integer}
              name: {type: string}
              required: {type: boolean}
              type: {$ref: "#/components/schemas/Type"}
              doc: {type: string}
              initial-default: {description: Version 3. The value in rows written before the field existed.}
              write-default: {description: Version 3. The value that a writer uses when it is given none.}
    List:
      type: object
      required: [type, element-id, element-required, element]
      properties:
        type: {const: list}
        element-id: {type: integer}
        element-required: {type: boolean}
        element: {$ref: "#/components/schemas/Type"}
    Map:
      type: object
      required: [type, key-id, key, value-id, value-required, value]
      properties:
        type: {const: map}
        key-id: {type: integer}
        key: {$ref: "#/components/schemas/Type"}
        value-id: {type: integer}
        value-required: {type: boolean}
        value: {$ref: "#/components/schemas/Type"}

    Transformed:
      type: object
      required: [source-id, transform]
      properties:
        source-id: {type: integer, description: A field id in the schema.}
        transform: {type: string, examples: [identity, day, "bucket[16]", "truncate[4]"]}
    PartitionSpec:
      type: object
      required: [fields]
      properties:
        spec-id: {type: integer}
        fields:
          type: array
          items:
            $ref: "#/components/schemas/Transformed"
            required: [name]
            properties:
              name: {type: string}
              field-id: {type: integer, description: Assigned from 1000 where a request leaves it out.}
    SortOrder:
      type: object
      required: [order-id, fields]
      properties:
        order-id: {type: integer, description: 0 is the unsorted order.}
        fields:
          type: array
          items:
            $ref: "#/components/schemas/Transformed"
            required: [direction, null-order]
            properties:
              direction: {enum: [asc, desc]}
              null-order: {enum: [nulls-first, nulls-last]}

    Snapshot:
      type: object
      required: [snapshot-id, timestamp-ms]
      properties:
        snapshot-id: {type: integer, format: int64}
        parent-snapshot-id: {type: integer, format: int64}
        sequence-number: {type: integer, description: "From version 2. In a commit, a stale one is 409."}
        timestamp-ms: {type: integer}
        schema-id: {type: integer}
        summary: {$ref: "common.yaml#/components/schemas/StringMap"}
        manifest-list: {type: string}
        manifests: {$ref: "common.yaml#/components/schemas/Strings", description: "Version 1, in place of a list."}
        first-row-id: {type: integer, description: "Version 3. In a commit, a stale one is 409."}
        added-rows: {type: integer}
        key-id: {type: string}
    Ref:
      type: object
      required: [type, snapshot-id]
      properties:
        type: {enum: [branch, tag]}
        snapshot-id: {type: integer, format: int64}
        max-ref-age-ms: {type: integer, minimum: 1}
        max-snapshot-age-ms: {type: integer, minimum: 1, description: Branches only.}
        min-snapshots-to-keep: {type: integer, minimum: 1, description: Branches only.}
    PartitionStatistics:
      type: object
      required: [snapshot-id, statistics-path, file-size-in-bytes]
      properties:
        snapshot-id: {type: integer, format: int64}
        statistics-path: {type: string}
        file-size-in-bytes: {type: integer}
    Statistics:
      $ref: "#/components/schemas/PartitionStatistics"
      required: [file-footer-size-in-bytes, blob-metadata]
      properties:
        file-footer-size-in-bytes: {type: integer}
        blob-metadata:
          type: array
          items:
            type: object
            required: [type, snapshot-id, sequence-number, fields]
            properties:
              type: {type: string}
              snapshot-id: {type: integer, format: int64}
              sequence-number: {type: integer}
              fields: {type: array, items: {type: integer}}
              properties: {$ref: "common.yaml#/components/schemas/StringMap"}
    EncryptionKey:
      type: object
      required: [key-id, encrypted-key-metadata]
      properties:
        key-id: {type: string}
        encrypted-key-metadata: {type: string, contentEncoding: base64}
        encrypted-by-id: {type: string}
        properties: {$ref: "common.yaml#/components/schemas/StringMap"}

    View:
      type: object
      required: [format-version, view-uuid, location, schemas, versions, current-version-id, version-log]
      properties:
        format-version: {const: 1}
        view-uuid: {type: string, format: uuid}
        location: {type: string}
        properties: {$ref: "common.yaml#/components/schemas/StringMap"}
        schemas: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Schema"}}
        versions: {type: array, minItems: 1, items: {$ref: "#/components/schemas/ViewVersion"}}
        current-version-id: {type: integer}
        version-log:
          type: array
          items:
            type: object
            required: [timestamp-ms, version-id]
            properties: {timestamp-ms: {type: integer}, version-id: {type: integer}}
    ViewVersion:
      type: object
      required: [version-id, timestamp-ms, schema-id, summary, default-namespace, representations]
      properties:
        version-id: {type: integer}
        timestamp-ms: {type: integer}
        schema-id: {type: integer, description: "In a commit, -1 is the schema that it added last."}
        summary: {$ref: "common.yaml#/components/schemas/StringMap"}
        default-catalog: {type: string}
        default-namespace: {$ref: "common.yaml#/components/schemas/Strings"}
        representations:
          description: One query for each dialect.
          type: array
          items:
            type: object
            required: [type]
            properties: {type: {type: string, examples: [sql]}, dialect: {type: string}, sql: {type: string}}

    LoadedFunction:
      type: object
      required: [metadata]
      additionalProperties: false
      properties:
        metadata: {$ref: "#/components/schemas/Function"}
    Function:
      description: At most 1 MiB. docs/functions.md has the rules that a schema cannot state.
      type: object
      required: [function-uuid, format-version, definitions, definition-log]
      additionalProperties: false
      properties:
        function-uuid: {type: string, format: uuid}
        format-version: {const: 1}
        definitions: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Overload"}}
        definition-log: {type: array, items: {$ref: "#/components/schemas/OverloadsInUse"}}
        location: {type: string, description: Serac neither reads nor writes there.}
        properties: {$ref: "common.yaml#/components/schemas/StringMap"}
        secure: {type: boolean, default: false}
        doc: {type: string}
    Overload:
      type: object
      required: [definition-id, parameters, return-type, function-type, versions, current-version-id]
      additionalProperties: false
      properties:
        definition-id: {type: string, description: The parameters' types., examples: ["int,list<string>"]}
        specific-name: {type: string, minLength: 1}
        parameters:
          type: array
          items:
            type: object
            required: [name, type]
            additionalProperties: false
            properties:
              name: {type: string, minLength: 1}
              type: {$ref: "#/components/schemas/FunctionType"}
              doc: {type: string}
        return-type: {$ref: "#/components/schemas/FunctionType"}
        return-nullable: {type: boolean, default: true}
        function-type: {enum: [udf, udtf]}
        versions: {type: array, minItems: 1, items: {$ref: "#/components/schemas/OverloadVersion"}}
        current-version-id: {type: integer}
        doc: {type: string}
    FunctionType:
      description: A table's type, without field ids. Other fields of a nested type are kept, and mean nothing.
      type: [string, object]
      required: [type]
      properties:
        type: {enum: [struct, list, map]}
      examples: ["decimal(9,2)", {type: list, element: string}]
    OverloadVersion:
      type: object
      required: [version-id, timestamp-ms, representations]
      additionalProperties: false
      properties:
        version-id: {type: integer}
        timestamp-ms: {type: integer}
        deterministic: {type: boolean, default: false}
        on-null-input: {enum: [return-null, call], default: call}
        representations:
          type: array
          minItems: 1
          items:
            type: object
            required: [type, dialect, sql]
            additionalProperties: false
            properties:
              type: {const: sql}
              dialect: {type: string, minLength: 1}
              sql: {type: string, minLength: 1}
    OverloadsInUse:
      type: object
      required: [timestamp-ms, definition-versions]
      additionalProperties: false
      properties:
        timestamp-ms: {type: integer}
        definition-versions:
          type: array
          items:
            type: object
            required: [definition-id, version-id]
            additionalProperties: false
            properties:
              definition-id: {type: string}
              version-id: {type: integer}
