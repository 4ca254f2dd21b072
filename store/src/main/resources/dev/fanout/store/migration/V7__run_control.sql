-- A run with overrides covers another time or subset than the schedule does, so it is never $run.previous.
alter table fanout.run add column has_overrides boolean not null default false,
  drop constraint run_cause_check,
  add check (cause in ('schedule', 'manual', 'backfill', 'application', 'replay', 'on_success', 'on_failure', 'queue'));

-- Finds the dead tasks of runs that have succeeded, without reading every run.
alter table fanout.run add column has_tolerated_failures boolean not null default false;
create index on fanout.run (job) where has_tolerated_failures;

-- A task of an `after` step that does not exist yet, with the counts of the tasks below its row. Its counts are those
-- of the changes that have been applied, so it cannot be ready before the first one.
create table fanout.fan_in (
  run_id bigint not null,
  group_id uuid not null,
  step text not null,
  depth integer not null,
  continues_on_dead boolean not null,
  is_counted boolean not null default false,
  total bigint not null default 0,
  succeeded bigint not null default 0,
  skipped bigint not null default 0,
  dead bigint not null default 0,
  cancelled bigint not null default 0,
  is_ready boolean generated always as (
    is_counted and total = succeeded + skipped + case when continues_on_dead then dead + cancelled else 0 end) stored,
  input text not null,
  primary key (run_id, group_id, step)
) with (fillfactor = 70, vacuum_truncate = false);
create index on fanout.fan_in (run_id, depth) where is_ready;

-- What a transaction adds to the counts of some groups, as parallel arrays. An empty array means zeros.
-- Writers only insert here, so they never wait for each other.
create table fanout.fan_in_change (
  run_id bigint not null,
  group_ids uuid[] not null,
  totals integer[] not null,
  succeeded integer[] not null,
  skipped integer[] not null,
  dead integer[] not null,
  cancelled integer[] not null,
  changed_at timestamptz not null default clock_timestamp()
) with (vacuum_truncate = false);
create index on fanout.fan_in_change (run_id);
-- A row lives for a second, so compressing it would not repay the time.
alter table fanout.fan_in_change alter group_ids set storage external, alter totals set storage external,
  alter succeeded set storage external, alter skipped set storage external, alter dead set storage external,
  alter cancelled set storage external;

-- A job's latest backfill.
create table fanout.backfill (
  job text primary key references fanout.job on delete cascade,
  definition_id bigint not null references fanout.definition on delete cascade,
  from_time timestamptz not null,
  to_time timestamptz not null,
  params jsonb not null,
  max_active_runs integer not null,
  is_cancelled boolean not null default false
);

create table fanout.backfill_time (
  job text not null references fanout.backfill on delete cascade,
  fire_time timestamptz not null,
  previous_time timestamptz,
  run_id bigint,
  primary key (job, fire_time)
);

-- The data files that each run of a backfill gets, since the process that starts the run may not have them.
create table fanout.backfill_file (
  job text not null references fanout.backfill on delete cascade,
  name text not null,
  chunk integer not null,
  content bytea not null,
  primary key (job, name, chunk)
);
