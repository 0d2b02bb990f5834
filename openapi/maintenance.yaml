openapi: 3.1.0
info:
  title: Serac's jobs and maintenance policies
  version: "1"

components:
  schemas:
    JobState: {enum: [queued, running, succeeded, failed, cancelled]}
    JobType: {enum: [purge, expire-snapshots, remove-orphan-files, rewrite-manifests, compact]}
    Job:
      type: object
      required: [id, type, state, warehouse, namespace, table, created-at, run-after, attempts, deleted-files]
      additionalProperties: false
      properties:
        id: {type: string, format: uuid}
        type: {$ref: "#/components/schemas/JobType"}
        state: {$ref: "#/components/schemas/JobState"}
        warehouse: {type: string}
        namespace: {$ref: "common.yaml#/components/schemas/Namespace"}
        table: {$ref: "common.yaml#/components/schemas/Name"}
        created-at: {type: string, format: date-time}
        run-after: {type: string, format: date-time}
        finished-at: {type: string, format: date-time}
        attempts: {type: integer, minimum: 0}
        deleted-files: {type: integer, minimum: 0, description: 0 in a dry run.}
        message:
          description: >-
            Why it failed, was cancelled or waits. The purge of an adopted or shared table, or of one with
            `gc.enabled=false`, is cancelled from the start.
          type: string
        dry-run: {type: boolean}
        requested-by: {type: string, description: Absent if a policy queued it.}
        worker: {type: string, description: The worker that made the latest attempt.}
        options: {type: object, description: Those of its request.}
        progress:
          type: object
          required: [phase, done]
          additionalProperties: false
          properties:
            phase: {type: string}
            done: {type: integer}
            total: {type: integer}
        result:
          description: What it has done so far, or what a dry run would do. docs/maintenance.md lists the figures.
          type: object
    JobList:
      type: object
      required: [jobs, next-page-token]
      additionalProperties: false
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        next-page-token: {$ref: "common.yaml#/components/schemas/NextPageToken"}

    JobRequest:
      oneOf:
        - $ref: "#/components/schemas/ExpiryOptions"
          required: [type]
          properties: {type: {const: expire-snapshots}, dry-run: {type: boolean}}
        - $ref: "#/components/schemas/OrphanOptions"
          required: [type]
          properties: {type: {const: remove-orphan-files}, dry-run: {type: boolean}}
        - $ref: "#/components/schemas/RewriteOptions"
          required: [type]
          properties: {type: {const: rewrite-manifests}, dry-run: {type: boolean}}
        - $ref: "workers.yaml#/components/schemas/CompactionOptions"
          required: [type]
          properties: {type: {const: compact}, dry-run: {type: boolean}}
    RewriteOptions:
      type: object
      properties:
        target-size-bytes: {type: integer, minimum: 1024, maximum: 67108864}
        rewrite-all: {type: boolean, description: Also takes manifests that are not small.}
        min-excess-manifests: {type: integer, format: int32, minimum: 1, description: What a policy's job must save.}
    ExpiryOptions:
      type: object
      properties:
        max-snapshot-age-ms: {type: integer, format: int64, minimum: 0}
        min-snapshots-to-keep: {type: integer, format: int32, minimum: 1}
        max-ref-age-ms: {type: integer, format: int64, minimum: 0}
        flink-idle-seconds: {type: integer, format: int32, minimum: 1}
    OrphanOptions:
      type: object
      properties:
        older-than-seconds: {type: integer, format: int32, minimum: 259200}
        max-orphan-percent: {type: integer, minimum: 0, maximum: 100}
        flink-idle-seconds: {type: integer, format: int32, minimum: 1}

    Schedule:
      type: object
      properties:
        enabled: {type: boolean, description: True unless a policy says otherwise.}
        every-seconds: {type: integer, minimum: 1, maximum: 31622400, description: The least time between two jobs.}
    Policy:
      type: object
      additionalProperties: false
      properties:
        expire-snapshots: {allOf: [{$ref: "#/components/schemas/Schedule"}, {$ref: "#/components/schemas/ExpiryOptions"}]}
        remove-orphan-files: {allOf: [{$ref: "#/components/schemas/Schedule"}, {$ref: "#/components/schemas/OrphanOptions"}]}
        rewrite-manifests: {allOf: [{$ref: "#/components/schemas/Schedule"}, {$ref: "#/components/schemas/RewriteOptions"}]}
        compact: {allOf: [{$ref: "#/components/schemas/Schedule"}, {$ref: "workers.yaml#/components/schemas/CompactionOptions"}]}
        hours:
          description: When its jobs may begin. Equal times mean all day.
          type: object
          required: [from, to]
          additionalProperties: false
          properties:
            from: {type: string, pattern: "^[0-2]?[0-9]:[0-5][0-9]$"}
            to: {type: string, pattern: "^[0-2]?[0-9]:[0-5][0-9]$"}
            time-zone: {type: string, default: UTC}
        max-concurrent-jobs: {type: integer, minimum: 1, maximum: 10000}
    EffectivePolicy:
      type: object
      required: [policy, sources]
      additionalProperties: false
      properties:
        policy: {$ref: "#/components/schemas/Policy"}
        sources: {type: array, items: {type: object}, description: "The objects that have a policy, outermost first."}
        passed-over: {enum: [adopted, shared], description: Why the policy queues no job for this table.}
