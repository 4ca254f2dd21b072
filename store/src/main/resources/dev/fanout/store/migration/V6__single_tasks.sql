alter table fanout.run add column priority text not null default 'normal' check (priority in ('normal', 'high'));

-- The owner of a partition reads the tasks of urgent entries from here, ahead of their messages. Positions are assigned
-- on publication, and become visible in order.
alter table fanout.outbox add column is_urgent boolean not null default false, add column urgent_position bigint;
create sequence fanout.urgent_position;
create index on fanout.outbox (job, due_at) where topic_id is null and is_urgent;
create index on fanout.outbox (job, urgent_position) where urgent_position is not null;

-- The tasks of steps with a limit per key. Only an active one has an outbox entry. The key is a digest of the job, the
-- step and the value.
create table fanout.keyed_task (
  run_id bigint not null,
  id bigint not null,
  position bigint generated always as identity,
  key uuid not null,
  generation integer not null,
  max_count integer not null,
  is_active boolean not null default false,
  step text not null,
  primary key (run_id, id)
) with (vacuum_truncate = false);
create index on fanout.keyed_task (key, is_active, position);

-- A key that has gained or lost a task. Writers only insert here, so they never wait for each other.
create table fanout.key_change (
  job text not null,
  id bigint generated always as identity,
  key uuid not null,
  max_count integer not null,
  changed_at timestamptz not null default clock_timestamp(),
  primary key (job, id)
) with (vacuum_truncate = false);

alter table fanout.definition add column queue_step text;
alter table fanout.task add column key text;
alter table fanout.run drop constraint run_cause_check,
  add check (cause in ('schedule', 'manual', 'application', 'replay', 'on_success', 'on_failure', 'queue'));

-- Enqueued tasks that are in no run yet. A task without a delay has the run_at '-infinity', so that its order depends on
-- no clock. There is no foreign key, because checking it would lock the job's row.
create table fanout.inbox (
  id bigint primary key,
  run_at timestamptz not null,
  enqueued_at timestamptz not null default clock_timestamp(),
  is_cancelled boolean not null default false,
  job text not null,
  priority text not null,
  key text,
  payload text not null,
  context text
) with (vacuum_truncate = false);
-- With a plain id, a lookup by id that was planned while the table was empty could scan this whole index.
create index on fanout.inbox (job, run_at, (id + 0));
create index on fanout.inbox (job, run_at, (id + 0)) where priority = 'high';

create table fanout.task_key (
  job text not null,
  key text not null,
  task_id bigint not null,
  primary key (job, key)
);

-- A cancellation in an application's transaction. It locks no task, and a scheduler applies it after the commit.
create table fanout.cancel_request (
  id bigint generated always as identity primary key,
  task_id bigint not null
);

-- Returns the payload's text, or raises an error. is_queue is null for an unknown job.
create function fanout.validate_task(
  job text, is_queue boolean, payload jsonb, key text, run_at timestamptz, priority text, context jsonb
) returns text language plpgsql stable as $$
declare
  payload_text text := payload::text;
  problem text;
begin
  if is_queue is null then
    raise undefined_object using message = format('unknown job %s', left(job, 100));
  end if;
  problem := case
    when not is_queue then format('job %s has no queue step, so it takes no single tasks; start a run instead', job)
    when payload is null then 'the payload is null; for a task without data, pass {}'
    when octet_length(payload_text) > 1048576 then
      format('the payload has %s bytes, and the limit is 1 MiB; store the data elsewhere, and enqueue its id', octet_length(payload_text))
    when octet_length(payload_text) > 200 and payload @? 'strict $.**{101}' then 'the payload passes the limit of 100 levels of nesting'
    when length(key) not between 1 and 255 then format('the key must have 1 to 255 characters; found %s', length(key))
    when run_at > now() + interval '100 years' then format('run_at must be within 100 years; found %s', run_at)
    when priority is null or priority not in ('normal', 'high') then format('priority must be normal or high; found %s', left(priority, 40))
    when jsonb_typeof(context) <> 'object' or octet_length(context::text) > 8192 or context @? 'strict $.* ? (@.type() != "string")' then
      'the context must be an object of strings, of at most 8 KiB'
  end;
  if problem is null and octet_length(payload_text) > 1000 and payload_text ~ '\d{250}' then
    select 'the payload passes the limit of 1,000 digits in a number' into problem
    from jsonb_path_query(payload, 'strict $.** ? (@.type() == "number")') number where length(number::text) > 1000;
  end if;
  if problem is not null then
    raise invalid_parameter_value using message = problem;
  end if;
  return payload_text;
end $$;

create function fanout.enqueue(
  job text, payload jsonb, key text default null, run_at timestamptz default null, priority text default 'normal',
  context jsonb default null
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  payload_text text := payload::text;
  is_queue boolean;
  task_id bigint;
begin
  select d.queue_step is not null into is_queue
  from fanout.job j join fanout.definition d on d.id = j.definition_id where j.name = job;
  -- PostgreSQL prepares the checks again in each transaction, so a task that cannot fail them skips them.
  if (is_queue and octet_length(payload_text) <= 200 and priority = 'normal' and key is null and run_at is null and context is null) is not true then
    payload_text := fanout.validate_task(job, is_queue, payload, key, run_at, priority, context);
  end if;

  -- The loop repeats only if clean-up deletes the key between the two statements.
  loop
    task_id := nextval('fanout.task_id_seq');
    exit when key is null;
    insert into fanout.task_key values (job, key, task_id) on conflict do nothing;
    exit when found;
    select k.task_id into task_id from fanout.task_key k where k.job = job and k.key = key;
    if found then
      return task_id;
    end if;
  end loop;
  insert into fanout.inbox (id, run_at, job, priority, key, payload, context)
  values (task_id, case when run_at > clock_timestamp() then run_at else '-infinity' end, job, priority, key, payload_text, context::text);
  return task_id;
end $$;

-- As fanout.enqueue, for tasks without keys, at a third of its cost for each task. The ids are in the order of the arrays.
create function fanout.enqueue_batch(jobs text[], payloads jsonb[], run_ats timestamptz[], priorities text[], contexts jsonb[])
returns setof bigint language plpgsql security definer set search_path = pg_catalog, pg_temp set plan_cache_mode = force_generic_plan as $$
begin
  return query
  insert into fanout.inbox (id, run_at, job, priority, payload, context)
  select nextval('fanout.task_id_seq'), case when run_at > clock_timestamp() then run_at else '-infinity' end, job, priority,
         fanout.validate_task(
           job,
           (select d.queue_step is not null from fanout.job j join fanout.definition d on d.id = j.definition_id where j.name = task.job),
           payload, null, run_at, priority, context),
         context::text
  from unnest(jobs, payloads, run_ats, priorities, contexts) as task (job, payload, run_at, priority, context)
  returning id;
end $$;

create function fanout.cancel(task_id bigint) returns void language sql security definer set search_path = pg_catalog, pg_temp as $$
  insert into fanout.cancel_request (task_id) values (task_id)
$$;

-- Returns whether the job has a task with the key.
create function fanout.cancel(job text, key text) returns boolean language sql security definer set search_path = pg_catalog, pg_temp as $$
  with requested as (
    insert into fanout.cancel_request (task_id)
    select k.task_id from fanout.task_key k where k.job = cancel.job and k.key = cancel.key returning true)
  select exists (select from requested)
$$;

-- Recent cancellations, which workers apply to their buffered and running tasks. A task_id of 0 means the whole run.
create table fanout.cancellation (
  run_id bigint not null,
  task_id bigint not null,
  generation integer not null,
  cancelled_at timestamptz not null default clock_timestamp()
);
create index on fanout.cancellation (cancelled_at);

create table fanout.failed_attempt (
  run_id bigint not null,
  task_id bigint not null,
  generation integer not null,
  attempt integer not null,
  failed_at timestamptz not null default now(),
  millis integer not null,
  worker text not null,
  error text not null,
  diagnostics text not null,
  primary key (run_id, task_id, generation)
);

-- The tasks that have run for a few seconds, with their progress, as a JSON array.
alter table fanout.worker add column running_tasks jsonb not null default '[]';
