-- Compressing an entry's ids would take a sixth of the time of planning, for rows that are soon deleted.
alter table fanout.outbox alter task_ids set storage external;

-- The owner id marks the installation's topics in Kafka. It is replaced when the location shows that the database is a
-- copy: a dump or a template gives it other OIDs or another server, and a failover or pg_upgrade does not.
alter table fanout.installation
  add column topic_prefix text not null default 'fanout.',
  add column owner_id text not null default left(replace(gen_random_uuid()::text, '-', ''), 12),
  add column oids text,
  add column server_id bigint,
  add column server_major_version integer;

create function fanout.get_server_id() returns bigint language plpgsql stable as $$
begin
  return (select system_identifier from pg_control_system());
exception when insufficient_privilege then
  return 0;
end $$;

-- Each job's use of a host. The host's own row has the last slot of any job.
create table fanout.host_share (
  host text not null,
  job text not null,
  slot_interval interval not null default '0',
  concurrency integer not null default 0,
  last_slot_at timestamptz not null default '-infinity',
  awaited_slot_at timestamptz not null default '-infinity', -- the start of the slot that the job was last denied
  primary key (host, job)
) with (fillfactor = 30);
alter table fanout.rate_limit rename column next_slot_at to last_slot_at;
update fanout.rate_limit set last_slot_at = least(last_slot_at, now());
alter table fanout.permit add column job text not null default '';

-- A task that a worker still runs after it has given up the task's partition. No other worker starts it meanwhile.
create table fanout.task_lease (
  run_id bigint not null,
  task_id bigint not null,
  generation integer not null,
  expires_at timestamptz not null,
  primary key (run_id, task_id, generation)
);

-- An entry whose tasks a worker could not run. It is not due until a live worker of the job has this handler.
alter table fanout.outbox add column missing_handler text;
create index on fanout.outbox (job, missing_handler) where missing_handler is not null;
create index on fanout.run (definition_id) where state = 'running' and failure_reason is null;

-- These indexes find the runs that have changed recently, so that waiting runs are not polled. The period changes at
-- most once a second, so most updates of a counter touch no index.
alter table fanout.run_counter
  add column update_period timestamptz not null generated always as (date_bin('1s', updated_at, '2000-01-01Z')) stored;
create index on fanout.run_counter (update_period);
-- The predicate is equivalent to state = 'running', but differs from those of the other partial indexes. A plan that
-- was cached while the table was empty therefore cannot scan one of them in full.
create index on fanout.run (planned_at) where finished_at is null;

-- What each of a worker's jobs is doing or waiting for, as a JSON array.
alter table fanout.worker add column job_states jsonb not null default '[]';

-- When an attempt's outcome was last counted here. Planning and deferrals do not set it.
alter table fanout.run_counter add column last_outcome_at timestamptz;

alter table fanout.job add column resumed_at timestamptz not null default '-infinity';

-- The time between the end of a failed run and each of its retries.
alter table fanout.run add column retry_wait_millis bigint not null default 0;
create index on fanout.run (job) where state <> 'succeeded';

create or replace view fanout.runs as
select r.id, r.job, r.state, r.cause, r.scheduled_for, r.started_at, r.finished_at,
       t.total, t.pending, t.succeeded, t.skipped, t.dead, t.dismissed, t.cancelled, t.retries,
       r.failure_reason as error, r.planned_at, r.parent_id, t.truncated,
       r.retry_wait_millis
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
