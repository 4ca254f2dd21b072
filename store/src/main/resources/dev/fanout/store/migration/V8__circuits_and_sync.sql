-- The circuit breaker and the adaptive rate of a host or a Java step. Workers replace a state only if its version is
-- unchanged, so none of them waits for another.
create table fanout.circuit (
  resource text primary key,
  version bigint not null,
  is_restricted boolean not null,
  state jsonb not null,
  updated_at timestamptz not null default now()
);
create index on fanout.circuit (updated_at) where is_restricted;

-- The hosts and steps that restrict a worker's jobs, as a JSON array.
alter table fanout.worker add column restrictions jsonb not null default '[]';

alter table fanout.run add column restarted_at timestamptz;

create or replace view fanout.tasks as
select id, run_id, step, state::text, attempts, input::jsonb - '@credentials' as input, error, worker, finished_at, millis, origin_id
from fanout.task;

alter table fanout.run_counter
  add column table_name text,
  add column inserted bigint not null default 0,
  add column updated bigint not null default 0,
  add column unchanged bigint not null default 0,
  add column removed bigint not null default 0,
  add column has_empty_source boolean not null default false,
  add column removal_skipped text; -- why `missing` kept rows

create or replace view fanout.runs as
select r.id, r.job, r.state, r.cause, r.scheduled_for, r.started_at, r.finished_at,
       t.total, t.pending, t.succeeded, t.skipped, t.dead, t.dismissed, t.cancelled, t.retries,
       r.failure_reason as error, r.planned_at, r.parent_id, t.truncated,
       r.retry_wait_millis,
       (select coalesce(jsonb_object_agg(table_name, to_jsonb(counts) - 'table_name'), '{}')
        from (select table_name, sum(inserted) as inserted, sum(updated) as updated, sum(unchanged) as unchanged,
                     sum(removed) as removed, max(removal_skipped) as removal_skipped
              from fanout.run_counter where run_id = r.id and table_name is not null group by table_name) counts) as tables,
       coalesce(r.variable -> 'params', '{}') as params
from fanout.run r,
     lateral (select coalesce(sum(total), 0)::bigint as total,
                     coalesce(sum(succeeded), 0)::bigint as succeeded,
                     coalesce(sum(skipped), 0)::bigint as skipped,
                     coalesce(sum(dead), 0)::bigint as dead,
                     coalesce(sum(dismissed), 0)::bigint as dismissed,
                     coalesce(sum(cancelled), 0)::bigint as cancelled,
                     coalesce(sum(retries), 0)::bigint as retries,
                     coalesce(sum(truncated), 0)::bigint as truncated,
                     coalesce(sum(pending), 0)::bigint as pending
              from fanout.run_counter where run_id = r.id) t;

-- The keys of the rows that one statement of a job with `missing` has saved. The watermark is the highest run id at that
-- time, so a run knows without a clock which keys any run has seen since it started. Writers only insert here.
create table fanout.saved_key (
  table_name text not null,
  key_columns text not null,
  job text not null,
  watermark bigint not null,
  missed_watermark bigint, -- set when a run with an empty source has missed the keys
  keys text[] not null
);
create index on fanout.saved_key (table_name);
alter table fanout.saved_key alter keys set storage external;

-- The columns that a step with `columns: auto` has saved. A row that lacks one sets it to null.
create table fanout.auto_column (
  job text not null,
  step text not null,
  name text not null,
  primary key (job, step, name)
);

-- The outbox of change feeds: the changes of one statement, as parallel arrays. The id is assigned while the changed rows
-- are locked, so the ids of one row's changes increase.
create table fanout.change_batch (
  id bigint generated always as identity primary key,
  run_id bigint not null,
  created_at timestamptz not null default clock_timestamp(),
  size integer not null,
  job text not null,
  topic text not null,
  table_name text not null,
  operations text[] not null,
  keys text[] not null,
  rows text[] not null
) with (vacuum_truncate = false);
create index on fanout.change_batch (topic, id);
alter table fanout.change_batch alter operations set storage external, alter keys set storage external,
  alter rows set storage external;

-- The relay that publishes a topic. The term increases whenever another relay takes over.
create table fanout.change_feed (
  topic text primary key,
  relay_id uuid not null,
  term bigint not null default 1,
  expires_at timestamptz not null,
  published_at timestamptz,
  error text
);
