# Prometheus rules for a scrape job named `serac`. The chart puts its release's job and namespace in that matcher.
groups:
  - name: serac
    rules:
      - alert: SeracDown
        # Not absent(... == 1), which would lose the labels that alerts are routed by.
        expr: absent(serac_ready{job="serac"}) or max by (namespace, job) (serac_ready{job="serac"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Serac is ready.
          description: If the replicas run, they cannot reach the database. `serac check` says why.

      - alert: SeracReplicaUnready
        expr: serac_ready{job="serac"} == 0 or up{job="serac"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The replica {{ $labels.instance }} is unready or does not answer."
          description: Its log says whether it waits for the database.

      - alert: SeracServerErrors
        expr: |
          sum by (namespace, job) (rate(serac_request_duration_seconds_count{job="serac", route=~"/(v1|management)/.*", status=~"5.."}[5m]))
            / sum by (namespace, job) (rate(serac_request_duration_seconds_count{job="serac", route=~"/(v1|management)/.*"}[5m]))
            > 0.02
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail with a 5xx."
          description: The log's `detail` has what the database, the store or the issuer said.

      - alert: SeracShedsLoad
        expr: |
          sum by (namespace, job) (rate(serac_request_duration_seconds_count{job="serac", status="429",
            route!~"/v1/oauth/tokens|/management/v1/sign-in/.+"}[5m]))
            > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Serac answers requests with 429.
          description: It is at max_requests, or the database or a store is too slow. The log's `error` says which.

      - alert: SeracSlow
        expr: |
          histogram_quantile(0.99, sum by (namespace, job, le) (rate(serac_request_duration_seconds_bucket{job="serac", route=~"/v1/.*"}[5m])))
            > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One request in a hundred takes over {{ $value | humanizeDuration }}."
          description: Compare the times of SQL statements and of storage calls on the dashboard.

      - alert: SeracCommitOutcomeUnknown
        expr: sum by (namespace, job) (increase(serac_commits_total{job="serac", outcome="unknown"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A commit was answered with a 5xx.
          description: Its engine cannot tell whether it landed. The table's events can.

      - alert: SeracDatabasePoolFull
        expr: rate(serac_database_wait_duration_seconds_sum{job="serac"}[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests on {{ $labels.instance }} queue for database connections."
          description: Look for slow statements and locks, then raise database_pool_size.

      - alert: SeracConnectionsNearLimit
        expr: serac_connections{job="serac"} / serac_connections_limit{job="serac"} > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of max_connections open."
          description: Raise max_connections, or add replicas.

      - alert: SeracStorageErrors
        expr: |
          sum by (namespace, job, driver, operation) (rate(serac_storage_call_duration_seconds_count{job="serac", outcome="error"}[5m]))
            / sum by (namespace, job, driver, operation) (rate(serac_storage_call_duration_seconds_count{job="serac"}[5m]))
            > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.driver }} {{ $labels.operation }} calls fail."
          description: "`serac check` tries each warehouse, and says what to fix."

      - alert: SeracSetupPending
        expr: max by (namespace, job) (serac_setup_pending{job="serac"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} entries of the set-up file are not applied."
          description: The log names each, with the reason. Serac keeps trying.

      - alert: SeracJobFailed
        expr: sum by (namespace, job, type) (increase(serac_job_attempts_total{job="serac", state="failed"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.type }} job has failed."
          description: GET /management/v1/jobs?state=failed has the reason.

      - alert: SeracJobsOverdue
        expr: max by (namespace, job) (serac_jobs_overdue{job="serac"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs are overdue."
          description: GET /management/v1/jobs shows what they wait behind.

      - alert: SeracNoWorker
        expr: max by (namespace, job) (serac_jobs_without_worker{job="serac"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} compactions wait, and no worker is at work."
          description: Start a compactor, and check that its principal may write those tables.
