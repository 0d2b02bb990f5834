openapi: 3.1.0
info:
  title: Tables' health, in Serac's management API
  version: "1"

components:
  schemas:
    Count: {type: integer, format: int64, minimum: 0}
    Sizes:
      type: object
      required: [count, bytes]
      properties:
        count: {$ref: "#/components/schemas/Count"}
        bytes: {$ref: "#/components/schemas/Count"}
    Files:
      $ref: "#/components/schemas/Sizes"
      required: [records]
      properties:
        records: {$ref: "#/components/schemas/Count"}
    Advice:
      type: object
      required: [problem, excess, message]
      additionalProperties: false
      properties:
        problem: {enum: [small-files, delete-files, small-manifests, many-snapshots, large-metadata]}
        remedy: {enum: [compact, rewrite-manifests, expire-snapshots]}
        excess: {type: integer, minimum: 1, description: "The files, snapshots or megabytes that could go."}
        message: {type: string}
    Figures:
      description: Files, manifests and partitions are those of the main branch's snapshot.
      type: object
      properties:
        measured-at: {type: string, format: date-time}
        score: {$ref: "#/components/schemas/Count", description: The sum of the advice's excess; 0 is healthy.}
        advice: {type: array, items: {$ref: "#/components/schemas/Advice"}}
        data-files:
          $ref: "#/components/schemas/Files"
          required: [small, target-bytes]
          properties:
            small: {$ref: "#/components/schemas/Files"}
            target-bytes: {$ref: "#/components/schemas/Count"}
        delete-files:
          $ref: "#/components/schemas/Files"
          required: [position, equality, vectors]
          properties:
            position: {$ref: "#/components/schemas/Files"}
            equality: {$ref: "#/components/schemas/Files"}
            vectors: {$ref: "#/components/schemas/Files"}
        file-sizes:
          description: Data files, in classes that each end where the next begins.
          type: array
          items:
            $ref: "#/components/schemas/Sizes"
            required: [from-bytes]
            properties:
              from-bytes: {$ref: "#/components/schemas/Count"}
        manifests: {$ref: "#/components/schemas/Sizes"}
        partitions:
          type: object
          required: [count, to-compact]
          properties:
            count: {$ref: "#/components/schemas/Count"}
            to-compact: {$ref: "#/components/schemas/Count"}
        snapshots:
          description: Its bytes are their share of the metadata.
          $ref: "#/components/schemas/Sizes"
          required: [refs]
          properties:
            refs: {$ref: "#/components/schemas/Count"}
            current-id: {type: integer, format: int64}
            oldest-timestamp-ms: {type: integer, format: int64}
        metadata:
          type: object
          required: [bytes, schemas, partition-specs, previous-files]
          additionalProperties: {$ref: "#/components/schemas/Count"}
    Partition:
      type: object
      required:
        [spec-id, partition, needs-compaction, data-files, records, small-files, small-bytes, delete-files, deleted-records]
      additionalProperties: {$ref: "#/components/schemas/Count"}
      properties:
        spec-id: {type: integer}
        partition:
          description: Values in the format's JSON form, by field name. Null if they take more than 4,096 bytes.
          type: [object, "null"]
        needs-compaction: {type: boolean}
    Commits:
      description: Of the snapshots that the table still has, on any branch.
      type: object
      required: [last-hour, last-day, recent]
      properties:
        last-hour: {$ref: "#/components/schemas/Count"}
        last-day: {$ref: "#/components/schemas/Count"}
        recent:
          description: Newest first, with the counts of files, records and bytes that their summaries have.
          type: array
          maxItems: 10
          items:
            type: object
            required: [snapshot-id, timestamp-ms]
            additionalProperties: {$ref: "#/components/schemas/Count"}
            properties:
              snapshot-id: {type: integer, format: int64}
              operation: {type: string}
    Scans:
      description: Of this hour and the 23 before. A scan may be both reported by its engine and planned by Serac.
      type: object
      required: [reported, planned, hours]
      properties:
        reported: {$ref: "#/components/schemas/Count"}
        planned: {$ref: "#/components/schemas/Count"}
        last-at: {type: string, format: date-time}
        hours:
          description: Those with scans, oldest first. The files are those that the reported scans were to read.
          type: array
          items:
            type: object
            required: [start, reported, planned, data-files, delete-files]
            additionalProperties: {$ref: "#/components/schemas/Count"}
            properties:
              start: {type: string, format: date-time}
    TableHealth:
      $ref: "#/components/schemas/Figures"
      required: [measured-at, score, advice, data-files, delete-files, file-sizes, manifests, partitions, snapshots,
                 metadata, commits, scans]
      unevaluatedProperties: false
      properties:
        commits: {$ref: "#/components/schemas/Commits"}
        scans: {$ref: "#/components/schemas/Scans"}
        worst-partitions:
          description: Only for a caller with `read`. Those that need compaction lead, then by their small files.
          type: array
          maxItems: 100
          items: {$ref: "#/components/schemas/Partition"}
    TableHealthList:
      type: object
      required: [tables]
      properties:
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}
        tables:
          type: array
          items:
            $ref: "#/components/schemas/Figures"
            required: [namespace, table, current]
            unevaluatedProperties: false
            properties:
              namespace: {$ref: "common.yaml#/components/schemas/Namespace"}
              table: {$ref: "common.yaml#/components/schemas/Name"}
              current: {type: boolean, description: The figures are those of the table's current version.}
              error: {type: string, description: Why the last measurement failed. A damaged table has no figures.}
