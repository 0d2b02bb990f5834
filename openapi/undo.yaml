openapi: 3.1.0
info:
  title: Undrop, restore and protection, for Serac's management API
  version: "1"

components:
  parameters:
    idempotencyKey:
      name: Idempotency-Key
      in: header
      description: A repeat with the same key gets the first answer, and changes nothing.
      schema: {type: string, format: uuid}

  responses:
    FileMissing:
      description: A file that it needs is missing or damaged. The message names it. Nothing changed.
      content: {application/json: {schema: {$ref: "common.yaml#/components/schemas/Failure"}}}

  schemas:
    Time:
      description: RFC 3339; UTC if it has no offset. Not in the future.
      type: string
      examples: ["2027-01-31T09:00:00Z"]
    DryRun: {type: boolean, default: false}
    CheckFiles:
      description: Verify that the files of the snapshots that become current exist.
      type: boolean
      default: true
    Undrop:
      type: object
      additionalProperties: false
      properties:
        id: {type: string, format: uuid, description: Picks one of several that had the name. By default the last.}
        namespace: {$ref: "common.yaml#/components/schemas/Namespace"}
        name: {$ref: "common.yaml#/components/schemas/Name"}
        dry-run: {$ref: "#/components/schemas/DryRun"}
        check-files: {$ref: "#/components/schemas/CheckFiles"}
    Restore:
      type: object
      additionalProperties: false
      oneOf: [{required: [version]}, {required: [time]}]
      properties:
        version: {type: integer, format: int64, minimum: 1}
        time: {$ref: "#/components/schemas/Time"}
        dry-run: {$ref: "#/components/schemas/DryRun"}
        check-files: {$ref: "#/components/schemas/CheckFiles"}
    NamespaceRestore:
      type: object
      required: [time]
      additionalProperties: false
      properties:
        time: {$ref: "#/components/schemas/Time"}
        nested: {type: boolean, default: true, description: The namespaces inside it too.}
        skip-impossible: {type: boolean, default: false, description: Otherwise one that cannot be restored is 409.}
        dry-run: {$ref: "#/components/schemas/DryRun"}
        check-files: {$ref: "#/components/schemas/CheckFiles"}

    Difference:
      type: object
      required: [from, to]
      additionalProperties: false
      properties:
        from: {type: [integer, string]}
        to: {type: [integer, string]}
    Changes:
      type: object
      additionalProperties: false
      properties:
        snapshot-id: {$ref: "#/components/schemas/Difference", description: The main branch's; -1 is none.}
        schema-id: {$ref: "#/components/schemas/Difference"}
        spec-id: {$ref: "#/components/schemas/Difference"}
        order-id: {$ref: "#/components/schemas/Difference"}
        location: {$ref: "#/components/schemas/Difference"}
        version-id: {$ref: "#/components/schemas/Difference", description: A view's.}
        removed-snapshots: {type: integer, description: If a later partition spec does not fit the restored schema.}
        properties: {$ref: "common.yaml#/components/schemas/Strings", description: Those set or removed.}
        refs: {$ref: "common.yaml#/components/schemas/Strings", description: Branches and tags set or removed.}
    Recovery:
      type: object
      required: [id, namespace, outcome]
      additionalProperties: false
      properties:
        id: {type: string, format: uuid}
        namespace: {$ref: "common.yaml#/components/schemas/Namespace"}
        table: {$ref: "common.yaml#/components/schemas/Name"}
        view: {$ref: "common.yaml#/components/schemas/Name"}
        outcome: {enum: [restored, unchanged, left, impossible]}
        reason: {type: string, description: Why it is left or impossible.}
        undropped: {const: true}
        adopted: {type: boolean, description: Of one that was undropped.}
        renamed-from: {type: object}
        restored-version: {type: integer, format: int64}
        changes: {$ref: "#/components/schemas/Changes"}
        lost-refs:
          $ref: "common.yaml#/components/schemas/Strings"
          description: Branches and tags that stay as they are, because their snapshots of then have been removed.
        checked-files: {type: integer}
        unchecked-files: {type: integer, description: Those outside the table's locations.}
        dry-run: {type: boolean}
    NamespaceRecovery:
      type: object
      required: [dry-run, objects, unchanged]
      additionalProperties: false
      properties:
        dry-run: {type: boolean}
        objects: {type: array, items: {$ref: "#/components/schemas/Recovery"}}
        unchanged: {type: integer, description: How many more there are that are as they were.}

    DroppedList:
      type: object
      required: [dropped, next-page-token]
      additionalProperties: false
      properties:
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
        dropped:
          type: array
          items:
            type: object
            required: [id, namespace, metadata-location, dropped-at, until, purge-pending]
            additionalProperties: false
            properties:
              id: {type: string, format: uuid}
              namespace: {$ref: "common.yaml#/components/schemas/Namespace"}
              table: {$ref: "common.yaml#/components/schemas/Name"}
              view: {$ref: "common.yaml#/components/schemas/Name"}
              metadata-location: {type: string}
              dropped-at: {type: string, format: date-time}
              dropped-by: {type: string}
              until: {type: string, format: date-time, description: The end of its grace period.}
              purge-pending: {type: boolean}
    VersionList:
      type: object
      required: [versions, next-page-token]
      additionalProperties: false
      properties:
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
        versions:
          type: array
          items:
            description: The oldest has only the required fields if its event is no longer kept.
            type: object
            required: [version, metadata-location, restorable]
            additionalProperties: false
            properties:
              version: {type: integer, format: int64, description: "Rises, with gaps."}
              metadata-location: {type: string}
              restorable: {type: boolean, description: It is not below the restore floor. A dry run checks its files.}
              time: {type: string, format: date-time}
              kind: {type: string, description: Its event's.}
              caller: {type: string}
              engine: {type: string}
              snapshot-id: {type: integer, format: int64, description: The main branch's.}
              restored-version: {type: integer, format: int64, description: If a restore made it.}
    Protection:
      type: object
      required: [protected, inherited]
      additionalProperties: false
      properties:
        protected: {type: boolean, description: It has a protection of its own.}
        inherited: {type: boolean, description: A namespace or the warehouse around it has one.}
