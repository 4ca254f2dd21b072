-- Tickets name their ledger, so that two installations on one Kafka never run each other's tasks.
create table fanout.ledger (
    id text not null default left(replace(gen_random_uuid()::text, '-', ''), 12),
    only_row boolean primary key default true check (only_row)
);
insert into fanout.ledger default values;

-- A job file's text. Workers need no files.
create table fanout.definition (
    id bigint generated always as identity primary key,
    job text not null,
    text text not null,
    handlers text[] not null
);
create unique index on fanout.definition (job, md5(text));

create table fanout.job (
    name text primary key,
    definition_id bigint not null references fanout.definition,
    path text, -- where the current definition was read
    paused boolean not null default false,
    schedule text,
    ticked_until timestamptz, -- ticks up to here have run or been skipped
    skipped_ticks bigint not null default 0,
    check ((schedule is null) = (ticked_until is null))
);

-- A file in a scheduler's folder, with its last good definition.
create table fanout.job_file (
    path text primary key,
    definition_id bigint references fanout.definition,
    error text,
    check (definition_id is not null or error is not null)
);

create table fanout.run (
    id bigint generated always as identity primary key,
    job text not null references fanout.job,
    definition_id bigint not null references fanout.definition,
    state text not null default 'running' check (state in ('running', 'succeeded', 'failed', 'cancelled')),
    cause text not null check (cause in ('schedule', 'manual', 'application', 'replay', 'on_success', 'on_failure')),
    parent_id bigint, -- of a hook: the run that ended
    variable jsonb not null, -- $run, but for its id
    digest text, -- of its files
    round integer not null default 1, -- one more for each retry
    error text, -- why it was aborted or could not be planned
    scheduled_for timestamptz not null,
    started_at timestamptz not null default now(),
    planned_at timestamptz,
    finished_at timestamptz,
    check ((state = 'running') = (finished_at is null))
);
create unique index on fanout.run (job, scheduled_for) where cause = 'schedule';
create index on fanout.run (job, id);
create index on fanout.run (job) where state = 'running';
create index on fanout.run (job, scheduled_for) where state = 'succeeded' and cause in ('schedule', 'manual');

-- The contents of a run's file sources, in chunks, so that any scheduler can plan it.
create table fanout.run_file (
    run_id bigint not null references fanout.run on delete cascade,
    name text not null,
    chunk integer not null,
    content bytea not null,
    primary key (run_id, name, chunk)
);

create type fanout.task_state as enum ('pending', 'succeeded', 'skipped', 'dead', 'dismissed', 'cancelled');

-- No index on its state, no foreign key and half-empty pages: a success is then an update that touches a single page.
create table fanout.task (
    run_id bigint not null,
    id bigint generated always as identity,
    finished_at timestamptz,
    state fanout.task_state not null default 'pending',
    ticket integer not null default 1,
    attempts integer not null default 0,
    millis integer, -- of its latest attempt
    crashes smallint not null default 0, -- workers that are known to have died while running this ticket
    is_handed boolean not null default false, -- this ticket came by levelling, and stays where it is
    origin_id bigint, -- of a replay's copy: the task that it stands for
    step text not null,
    input text not null,
    worker text,
    error text,
    primary key (run_id, id)
) with (fillfactor = 50);
create index on fanout.task (run_id, id) where error is not null;

-- A run's counts. Each connection adds to a slot of its own, so that writers do not queue on one row.
create table fanout.tally (
    run_id bigint not null references fanout.run on delete cascade,
    step text not null,
    slot integer not null,
    total bigint not null default 0,
    succeeded bigint not null default 0,
    skipped bigint not null default 0,
    dead bigint not null default 0,
    dismissed bigint not null default 0,
    cancelled bigint not null default 0,
    retries bigint not null default 0,
    error text,
    error_at timestamptz,
    updated_at timestamptz not null default now(),
    primary key (run_id, step, slot)
) with (fillfactor = 30);

-- Every pending task's current ticket is in one entry: unsent, or sent and not yet passed by the consumer group.
create table fanout.outbox (
    id bigint generated always as identity primary key,
    job text not null,
    run_id bigint not null,
    step text not null,
    ticket integer not null,
    task_ids bigint[] not null,
    due_at timestamptz not null default now(),
    partition integer, -- where levelling sends them; otherwise each goes by its id
    topic_id text,
    end_offsets bigint[], -- by partition: the offset after the entry's last ticket there, or 0
    check ((topic_id is null) = (end_offsets is null))
);
create index on fanout.outbox (job, due_at) where topic_id is null;
create index on fanout.outbox (job, id) where topic_id is not null;

-- The values that a run's `unique` steps and series of pages have met.
create table fanout.seen (
    run_id bigint not null,
    step text not null,
    digest bytea not null,
    primary key (run_id, step, digest)
);

-- A partition whose committed offset an operator has moved back, until its replay has started.
create table fanout.rewind (
    job text not null,
    partition integer not null,
    from_offset bigint not null,
    to_offset bigint not null,
    noted_at timestamptz not null default now(),
    primary key (job, partition)
);

-- A job's progress over the last hour, for rates.
create table fanout.sample (
    job text not null,
    at timestamptz not null,
    pending bigint not null,
    open_runs bigint[] not null,
    finished bigint not null, -- tasks of those runs
    last_run bigint not null,
  lag bigint not null,
    offsets bigint[] not null, -- committed, by partition
    primary key (job, at)
);

-- Politeness to hosts, and signs of life. Commits to these do not wait for the disk.
create table fanout.host (
    name text primary key,
    next_at timestamptz not null default '-infinity', -- by a job's rate
    held_until timestamptz not null default '-infinity' -- by Retry-After
) with (fillfactor = 30);
create index on fanout.host (held_until);

create table fanout.permit (
    host text not null,
    id uuid not null,
    expires_at timestamptz not null,
    primary key (host, id)
);

create table fanout.worker (
    name text primary key,
    threads integer not null,
    running integer not null,
    held integer not null,
    jobs text[] not null,
    handlers text[] not null,
    seen_at timestamptz not null
) with (fillfactor = 30);

-- What each worker has left of a job, for levelling. It is out of date within a second, so it is not logged.
create unlogged table fanout.load (
    job text not null,
    worker text not null,
    partition integer not null,
    backlog bigint not null,
    threads integer not null,
    task_seconds double precision not null,
    seen_at timestamptz not null,
    promised bigint not null default 0, -- tickets on their way to it
    promised_at timestamptz,
    primary key (job, worker)
) with (fillfactor = 30);

create view fanout.runs as
select r.id, r.job, r.state, r.cause, r.scheduled_for, r.started_at, r.finished_at,
       t.total, t.total - t.succeeded - t.skipped - t.dead - t.dismissed - t.cancelled as pending,
       t.succeeded, t.skipped, t.dead, t.dismissed, t.cancelled, t.retries,
       r.error, r.planned_at, r.parent_id
from fanout.run r,
     lateral (select coalesce(sum(total), 0)::bigint as total,
                     coalesce(sum(succeeded), 0)::bigint as succeeded,
                     coalesce(sum(skipped), 0)::bigint as skipped,
                     coalesce(sum(dead), 0)::bigint as dead,
                     coalesce(sum(dismissed), 0)::bigint as dismissed,
                     coalesce(sum(cancelled), 0)::bigint as cancelled,
                     coalesce(sum(retries), 0)::bigint as retries
              from fanout.tally where run_id = r.id) t;

create view fanout.tasks as
select id, run_id, step, state::text, attempts, input::jsonb, error, worker, finished_at, millis, origin_id
from fanout.task;
