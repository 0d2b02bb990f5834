openapi: 3.1.0
info:
  title: What a worker sends and gets, in Serac's management API
  version: "1"

components:
  schemas:
    Count: {type: integer, format: int64, minimum: 0}
    CompactionOptions:
      type: object
      properties:
        strategy: {enum: [binpack, sort, zorder]}
        sort-by: {type: string, maxLength: 4096}
        rewrite-all: {type: boolean}
        max-file-group-size-bytes: {type: integer, format: int64, minimum: 1, maximum: 1125899906842624}
        max-concurrent-file-groups: {type: integer, minimum: 1, maximum: 1000}
        pause-seconds: {type: integer, minimum: 0, maximum: 3600}
        max-attempt-seconds: {type: integer, minimum: 60, maximum: 604800}
    Attempt:
      description: The lease's. It fences a worker that has lost the job.
      type: integer
      format: int64
    Column:
      description: Names, from the outermost struct inwards.
      type: array
      items: {type: string}
    Progress:
      type: object
      required: [phase, done]
      additionalProperties: false
      properties:
        phase: {type: string, maxLength: 200}
        done: {$ref: "#/components/schemas/Count"}
        total: {$ref: "#/components/schemas/Count"}
    Result:
      description: Of all attempts so far.
      type: object
      additionalProperties: false
      properties:
        partitions: {$ref: "#/components/schemas/Count"}
        rewritten-data-files: {$ref: "#/components/schemas/Count"}
        added-data-files: {$ref: "#/components/schemas/Count"}
        removed-delete-files: {$ref: "#/components/schemas/Count"}
        added-delete-files: {$ref: "#/components/schemas/Count"}
        rewritten-bytes: {$ref: "#/components/schemas/Count"}
    LeaseRequest:
      type: object
      additionalProperties: false
      properties:
        worker: {type: string, maxLength: 200, description: Shown in the job. By default the principal's name.}
    LeaseReply:
      type: object
      required: [lease]
      properties:
        lease:
          description: Null if no job is due.
          type: [object, "null"]
          required: [id, attempt, seconds, result]
          properties:
            id: {type: string, format: uuid}
            attempt: {$ref: "#/components/schemas/Attempt"}
            seconds: {type: integer, description: How long it lasts without a renewal.}
            result: {$ref: "#/components/schemas/Result"}
    PlanRequest:
      type: object
      required: [attempt]
      additionalProperties: false
      properties:
        attempt: {$ref: "#/components/schemas/Attempt"}
    Renewal:
      type: object
      required: [attempt]
      additionalProperties: false
      properties:
        attempt: {$ref: "#/components/schemas/Attempt"}
        progress: {$ref: "#/components/schemas/Progress"}
        result: {$ref: "#/components/schemas/Result"}
    Outcome:
      type: object
      required: [attempt, outcome]
      additionalProperties: false
      properties:
        attempt: {$ref: "#/components/schemas/Attempt"}
        outcome:
          description: "`retry` queues the job again after a back-off, unless that was its tenth attempt; `released` at once, and does not count."
          enum: [succeeded, failed, retry, released]
        progress: {$ref: "#/components/schemas/Progress"}
        result: {$ref: "#/components/schemas/Result"}
        message: {type: [string, "null"], maxLength: 4096}
    PlannedPartition:
      type: object
      required: [fields, rewrite, bytes, position-deletes]
      properties:
        fields:
          description: What its rows have in common. With none, it is the whole table.
          type: array
          items:
            type: object
            required: [name, transform, column, type, value]
            properties:
              name: {type: string}
              transform: {type: string}
              column: {$ref: "#/components/schemas/Column"}
              type: {type: string, description: Of the transform's result.}
              value: {description: In Iceberg's JSON form for single values.}
        rewrite: {enum: [small-files, files-with-deletes, all-files]}
        bytes: {$ref: "#/components/schemas/Count", description: About how much that is.}
        position-deletes: {type: boolean, description: It may have position delete files.}
    CompactionPlan:
      type: object
      required:
        [warehouse, namespace, table, strategy, sort-by, max-file-group-size-bytes, max-concurrent-file-groups, pause-ms,
         wait-ms, remove-dangling-deletes, partitions, remaining, snapshot-properties]
      properties:
        warehouse: {type: string}
        namespace: {type: array, items: {type: string}}
        table: {type: string}
        strategy: {enum: [binpack, sort, zorder]}
        sort-by:
          description: With none, `sort` follows the table's sort order.
          type: array
          items:
            type: object
            required: [column, descending]
            properties:
              column: {$ref: "#/components/schemas/Column"}
              descending: {type: boolean}
        max-file-group-size-bytes: {$ref: "#/components/schemas/Count"}
        max-concurrent-file-groups: {$ref: "#/components/schemas/Count"}
        pause-ms: {$ref: "#/components/schemas/Count", description: To leave between bursts of commits.}
        wait-ms: {$ref: "#/components/schemas/Count", description: What is left of the pause since the table's last rewrite.}
        remove-dangling-deletes:
          description: False where Spark could take an equality delete that applies to every partition for a dangling one.
          type: boolean
        snapshot-properties:
          description: For the summary of every snapshot that the worker commits. Serac then refuses it once the lease has ended.
          type: object
          additionalProperties: {type: string}
        partitions:
          description: Worst first.
          type: array
          maxItems: 100
          items: {$ref: "#/components/schemas/PlannedPartition"}
        remaining: {$ref: "#/components/schemas/Count", description: How many more call for compaction.}
