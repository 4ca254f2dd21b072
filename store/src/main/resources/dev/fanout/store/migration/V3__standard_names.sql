-- A process of an earlier format that is still running fails on the renamed objects, and its transactions roll back.
-- That is also why run.error and job.path are renamed: such a process would record its own failure as a planning
-- error, and would replace the definition of a job that it does not own.
alter table fanout.run rename column error to failure_reason;
alter table fanout.run rename column round to retry_generation;

alter table fanout.ledger rename to installation;
alter table fanout.installation rename column only_row to is_singleton;

alter table fanout.job rename column path to source_path;
alter table fanout.job rename column ticked_until to last_fire_time;
alter table fanout.job rename column skipped_ticks to skipped_trigger_count;

alter table fanout.task rename column ticket to generation;
alter table fanout.task rename column crashes to crash_count;
alter table fanout.task rename column is_handed to is_reassigned;
alter table fanout.outbox rename column ticket to generation;

alter table fanout.tally rename to run_counter;
alter table fanout.seen rename to dedup_key;
alter table fanout.dedup_key rename column step to scope;

alter table fanout.rewind rename to offset_reset;
alter table fanout.offset_reset rename column noted_at to recorded_at;

alter table fanout.sample rename to progress_sample;
alter table fanout.progress_sample rename column at to sampled_at;
alter table fanout.progress_sample rename column open_runs to active_run_ids;
alter table fanout.progress_sample rename column last_run to max_run_id;

alter table fanout.host rename to rate_limit;
alter table fanout.rate_limit rename column name to host;
alter table fanout.rate_limit rename column next_at to next_slot_at;
alter table fanout.rate_limit rename column held_until to blocked_until;
alter index fanout.host_held_until_idx rename to rate_limit_blocked_until_idx;

alter table fanout.worker rename column held to buffered;
alter table fanout.worker rename column seen_at to heartbeat_at;

alter table fanout.load rename to worker_load;
alter table fanout.worker_load rename column seen_at to reported_at;
alter table fanout.worker_load rename column promised to in_transit_count;
alter table fanout.worker_load rename column promised_at to last_reassignment_at;

-- A source of a scheduler's job: a file, named by its path, or an application's definition, named by its job.
-- The latter was stored under the path (application)/<job>/job.
alter table fanout.job_file rename to job_source;
alter table fanout.job_source rename column path to name;
alter table fanout.job_source
    add column kind text not null default 'file' check (kind in ('file', 'application')),
    drop constraint job_file_pkey,
    add primary key (kind, name);
alter table fanout.job_source alter column kind drop default;
update fanout.job_source set kind = 'application', name = (regexp_split_to_array(name, '[/\\]'))[2]
where starts_with(name, '(application)');
update fanout.job set source_path = null where starts_with(source_path, '(application)');

-- PostgreSQL derives a constraint's name from its table and column, and does not rename it with them.
do $$
declare
    renamed record;
begin
    for renamed in
        select t.relname, c.conname,
               concat_ws('_', t.relname,
                         case when c.contype <> 'p' and cardinality(c.conkey) = 1 then a.attname end,
                         substring(c.conname from '(?:pkey|fkey|check|not_null)\d*$')) as new_name
        from pg_constraint c
        join pg_class t on t.oid = c.conrelid
        left join pg_attribute a on a.attrelid = t.oid and a.attnum = c.conkey[1]
        where c.connamespace = 'fanout'::regnamespace and t.relname <> 'flyway_schema_history'
              and c.conname ~ '(pkey|fkey|check|not_null)\d*$'
    loop
        if renamed.conname <> renamed.new_name then
            execute format('alter table fanout.%I rename constraint %I to %I',
                           renamed.relname, renamed.conname, renamed.new_name);
        end if;
    end loop;
end $$;

-- Failures are grouped by these two columns. An existing error has no code, so its group is derived from its text.
alter table fanout.task add column error_code text, add column error_fingerprint integer;
update fanout.task
set error_fingerprint = hashtext(concat(
        substring(error from 'HTTP \d+'),
        regexp_replace(error, '(https?://|\$\{env\.)\S+|"[^"]*"|=\(.*\)|= \[.*\]|\d+|; the body .*|Failing row .*', '', 'g')))
where error is not null;

-- A slot's value can be negative: one connection creates a task, and another finishes it.
alter table fanout.run_counter
    add column pending bigint not null generated always as (total - succeeded - skipped - dead - dismissed - cancelled) stored;

create or replace view fanout.runs as
select r.id, r.job, r.state, r.cause, r.scheduled_for, r.started_at, r.finished_at,
       t.total, t.pending, t.succeeded, t.skipped, t.dead, t.dismissed, t.cancelled, t.retries,
       r.failure_reason as error, r.planned_at, r.parent_id, t.truncated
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
