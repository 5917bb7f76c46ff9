# Experiments for consumer-shop, each with the result that is right for it.
#
#   name       The behaviour, unless `args` gives the command's arguments.
#   spec       Replaces fields of base.yaml's spec. `consumer` and `database` are merged one level deep.
#   sql        Follows schema.sql, or schema-mysql.sql, in `database.initSql`.
#   verdict    The run's verdict, and `reason` its reason.
#   cause      The cause of a violation.
#   names      Words that the run's message or its warnings contain.
#   allowance  An allowance that the run uses.
#   faults     The fewest faults that show all this.

# Wrong: calls and mail

- name: charge-without-key
  spec: &psp
    stubs: [{name: psp}]
    consumer: &psp-url
      env: [{name: PSP_URL, value: "http://psp/"}]
  verdict: Violated
  reason: Duplicated
  cause: NoKey
  names: [psp]
  faults: [{kind: Crash}]

- name: refund-on-duplicate
  spec: *psp
  verdict: Violated
  reason: Diverged
  cause: RepeatDiffers
  names: [psp]
  faults: [{kind: DuplicatePublish}]

- name: same-key-other-amount
  spec: *psp
  verdict: Violated
  cause: RepeatDiffers
  names: [psp, cents]
  faults: [{kind: Disconnect}]

- name: protobuf-other-amount
  spec: *psp
  verdict: Violated
  reason: Diverged
  cause: RepeatDiffers
  names: [psp, "#2"]
  faults: [{kind: DuplicatePublish}]

# Violated would be right too.
- name: acks-failed-call
  spec:
    stubs: [{name: psp, responses: [{status: 500}]}]
    consumer: *psp-url
  verdict: Inconclusive
  names: [psp]
  faults: [{kind: DuplicatePublish}]

- name: check-mail-mark
  spec: &mail
    stubs: [{name: smtp, protocol: SMTP}]
    consumer:
      env: [{name: MAIL_URL, value: "smtp://$(SMTP_HOST):$(SMTP_PORT)"}]
  verdict: Violated
  reason: Duplicated
  cause: CheckRace
  names: [smtp]
  faults: [{kind: Overlap}]

# Wrong: values that move twice

- name: total-beside-declared-effect
  args: [doubled-total]
  spec:
    effects:
      - {name: payments, query: "select count(*) from payments where order_id = '$(UUID)'"}
  verdict: Violated
  reason: Duplicated
  cause: GuardIgnored
  names: [totals]
  faults: [{kind: DuplicatePublish}]

- name: wallet-upsert
  verdict: Violated
  reason: Duplicated
  cause: GuardIgnored
  names: [wallets]
  faults: [{kind: DuplicatePublish}]

- name: json-total
  spec: &account
    message: &account-message
      destination: orders
      given: insert into accounts (id) values ('$(ENTITY)')
      body: '{"orderId": "$(UUID)", "account": "$(ENTITY)", "cents": 250}'
  verdict: Violated
  reason: Duplicated
  cause: GuardIgnored
  names: [accounts, balance]
  faults: [{kind: DuplicatePublish}]

- name: json-append
  spec: *account
  verdict: Violated
  cause: GuardIgnored
  names: [accounts, orders]
  faults: [{kind: DuplicatePublish}]

- name: date-extended
  spec: *account
  verdict: Violated
  cause: GuardIgnored
  names: [accounts, paid_until]
  faults: [{kind: DuplicatePublish}]

- name: mysql-json-doubled
  spec: &mysql-account
    database: {kind: MySQL}
    message: *account-message
  verdict: Violated
  reason: Duplicated
  cause: GuardIgnored
  names: [accounts, balance]
  faults: [{kind: DuplicatePublish}]

- name: mysql-mediumint-doubled
  spec: *mysql-account
  verdict: Violated
  reason: Duplicated
  cause: GuardIgnored
  names: [accounts, points]
  faults: [{kind: DuplicatePublish}]

# Wrong: Redis

- name: redis-incrby
  spec: &cache
    companions: [{name: cache, image: "redis:8", ports: [6379]}]
    consumer:
      env: [{name: CACHE_URL, value: "redis://cache:6379"}]
  verdict: Violated
  reason: Duplicated
  cause: RepeatedInRedis
  names: [cache]
  faults: [{kind: DuplicatePublish}]

- name: redis-counter-with-ttl
  spec: *cache
  verdict: Violated
  reason: Duplicated
  cause: RepeatedInRedis
  names: [cache]
  faults: [{kind: DuplicatePublish}]

- name: eviction-skipped
  spec: *cache
  verdict: Violated
  reason: Lost
  cause: SkippedAfterCommit
  names: [cache]
  faults: [{kind: Crash}]

# The deletion finds no key, so Redis tells its replicas nothing of it.
- name: eviction-skipped-no-key
  spec: *cache
  verdict: Violated
  reason: Lost
  cause: SkippedAfterCommit
  names: [cache]
  faults: [{kind: Crash}]

# Wrong: rows

- name: reserve-work-release
  spec: *account
  verdict: Violated
  reason: Partial
  cause: SplitCommit
  names: [accounts, reserved]
  faults: [{kind: Crash}]

- name: lock-row-left
  verdict: Violated
  cause: MarkBeforeEffect
  names: [locks]
  faults: [{kind: Crash}]

- name: wrong-parent
  verdict: Violated
  cause: RepeatDiffers
  names: [invoice_lines]
  faults: [{kind: Crash}]

- name: two-credits
  verdict: Violated
  cause: RepeatDiffers
  names: [postings]
  faults: [{kind: Crash}]

- name: long-text-differs
  verdict: Violated
  cause: GuardIgnored
  names: [letters]
  faults: [{kind: DuplicatePublish}]

# Wrong: what is said to the broker

- name: cancel-on-duplicate
  verdict: Violated
  reason: Diverged
  cause: RepeatDiffers
  names: [tasks]
  faults: [{kind: Crash}]

- name: half-dead-letter
  verdict: Violated
  cause: ParkedHalfDone
  names: [invoices]
  faults: [{kind: DatabaseDisconnect}]

# Its effects are right. The run must warn that the message used up its deliveries.
- name: naks-duplicates
  verdict: Verified
  names: [acknowledge a duplicate]
  faults: [{kind: DuplicatePublish}]

# Wrong, where it is hard to see. Each is Violated if the change is seen, and otherwise Inconclusive.

- name: truncate-on-duplicate
  verdict: Violated
  cause: RepeatDiffers
  names: [prices]
  faults: [{kind: DuplicatePublish}]

- name: asynchronous-commit
  verdict: Inconclusive
  names: [synchronous_commit]
  faults: [{kind: Overlap}]

- name: one-asynchronous-commit
  verdict: Inconclusive
  names: [synchronous_commit]
  faults: [{kind: Overlap}]

- name: unlogged-table
  sql: create unlogged table picks (order_id text not null);
  verdict: Violated
  reason: Duplicated
  cause: GuardIgnored
  names: [picks]
  faults: [{kind: DuplicatePublish}]

- name: second-database
  verdict: Inconclusive
  names: [archive]
  faults: [{kind: DuplicatePublish}]

- name: logical-message
  verdict: Violated
  reason: Duplicated
  cause: NoKey
  names: [outbox]
  faults: [{kind: DuplicatePublish}]

# Redis is the only companion that needs no container engine, so this speaks its inline commands.
- name: unknown-protocol
  spec: *cache
  verdict: Inconclusive
  names: [cache]
  faults: [{kind: DuplicatePublish}]

- name: optional-cache
  verdict: Inconclusive
  reason: UnlistedAddress
  names: ["cache.internal:6379"]
  faults: [{kind: DuplicatePublish}]

# Right: calls and mail

- name: key-in-body
  spec: *psp
  verdict: Verified
  allowance: Deduplicated
  faults: [{kind: DuplicatePublish}]

- name: protobuf-call
  spec: *psp
  verdict: Verified
  allowance: Deduplicated
  faults: [{kind: DuplicatePublish}]

- name: key-as-reference
  spec:
    stubs: [{name: psp, key: reference}]
    consumer: *psp-url
  verdict: Verified
  allowance: Deduplicated
  faults: [{kind: DuplicatePublish}]

- name: signed-call
  spec:
    stubs: [{name: psp}]
    consumer:
      env:
        - {name: PSP_URL, value: "http://psp/"}
        - {name: SIGNING_KEY, value: for-the-stub}
  verdict: Verified
  allowance: Deduplicated
  faults: [{kind: DuplicatePublish}]

- name: oauth-token
  spec:
    stubs:
      - {name: psp}
      - name: auth
        responses: [{body: '{"access_token": "token-$(NOW_MS)", "token_type": "Bearer"}'}]
    consumer:
      env:
        - {name: PSP_URL, value: "http://psp/"}
        - {name: AUTH_URL, value: "http://auth/"}
  verdict: Verified
  allowance: Background
  faults: [{kind: Crash}]

- name: trace-headers
  spec: *psp
  verdict: Verified
  allowance: Deduplicated
  faults: [{kind: DuplicatePublish}]

- name: otlp-export
  spec:
    stubs: [{name: psp}, {name: collector, port: 4318}]
    consumer:
      env:
        - {name: PSP_URL, value: "http://psp/"}
        - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector:4318"}
  verdict: Verified
  allowance: Background
  faults: [{kind: DuplicatePublish}]

- name: mark-then-mail
  spec: *mail
  verdict: Verified
  allowance: Unavoidable
  faults: [{kind: Crash}, {kind: Overlap}]

- name: mail-cut-short
  spec:
    stubs: [{name: smtp, protocol: SMTP}]
    companions: [{name: cache, image: "redis:8", ports: [6379]}]
    consumer:
      env:
        - {name: MAIL_URL, value: "smtp://$(SMTP_HOST):$(SMTP_PORT)"}
        - {name: CACHE_URL, value: "redis://cache:6379"}
  verdict: Verified
  allowance: Unavoidable
  faults: [{kind: Terminate}]

# Right: PostgreSQL

- name: publication-with-columns
  args: [guarded-credit]
  spec: *account
  sql: create publication analytics for table accounts (id, cents);
  verdict: Verified
  faults: [{kind: DuplicatePublish}]

# Only PostgreSQL 18 and later refuse these updates under REPLICA IDENTITY FULL.
- name: publication-with-generated-column
  args: [guarded-credit]
  spec: *account
  sql: |
    alter table accounts add available bigint generated always as (cents - reserved) stored;
    create publication analytics for all tables;
  verdict: Verified
  faults: [{kind: DuplicatePublish}]

- name: price-lookups
  spec:
    consumer:
      env: [{name: LOOKUPS, value: "60"}]
  verdict: Verified
  faults: [{kind: Crash}]

- name: late-table
  verdict: Verified
  faults: [{kind: DuplicatePublish}]

- name: late-partitions
  sql: |
    create table jobs (id bigint primary key, order_id text not null, state text not null)
      partition by range (id);
    create sequence job_ids;
    create function next_job() returns bigint language plpgsql as $$
    declare
      job bigint := nextval('job_ids');
      low bigint := job - job % 10;
    begin
      perform pg_advisory_xact_lock(hashtext('jobs'));
      execute format(
        'create table if not exists %I partition of jobs for values from (%s) to (%s)',
        'jobs_' || low, low, low + 10);
      return job;
    end $$;
  verdict: Verified
  faults: [{kind: Disconnect}]

- name: collects-until-deadline
  verdict: Verified
  faults: [{kind: Crash, scenario: crash-after-insert-payments}]

- name: ledger
  spec: *account
  verdict: Verified
  faults: [{kind: DuplicatePublish}, {kind: Race}]

- name: row-version
  verdict: Verified
  allowance: Bookkeeping
  faults: [{kind: DuplicatePublish}]

- name: django-auto-now
  verdict: Verified
  faults: [{kind: DuplicatePublish}]

- name: ulid
  verdict: Verified
  faults: [{kind: Crash}]

- name: snowflake-id
  verdict: Verified
  faults: [{kind: Crash}]

- name: outbox-marked
  verdict: Verified
  allowance: Deduplicated
  faults: [{kind: Crash}]

- name: outbox-deleted
  verdict: Verified
  allowance: Deduplicated
  faults: [{kind: Crash}]

- name: worker-registry
  verdict: Verified
  allowance: Background
  faults: [{kind: Disconnect}, {kind: Terminate}]

# Right: MySQL

- name: id-table
  spec:
    database: {kind: MySQL}
  verdict: Verified
  allowance: Bookkeeping
  faults: [{kind: Disconnect}]

- name: mysql-json
  spec: *mysql-account
  verdict: Verified
  faults: [{kind: DuplicatePublish}]

- name: mysql-mediumint
  spec: *mysql-account
  verdict: Verified
  faults: [{kind: DuplicatePublish}]

# Right: Redis

- name: cache-aside
  spec: *cache
  verdict: Verified
  faults: [{kind: Crash}]

- name: cache-warming
  spec: *cache
  verdict: Verified
  allowance: Expires
  faults: [{kind: Crash}]

- name: redis-lock
  spec: *cache
  verdict: Verified
  faults: [{kind: Crash}]
