-- After a failover to an asynchronous standby, a sequence can issue an id a second time. The nonce tells the new row
-- from the lost one that a worker still holds. Existing rows get 0, which needs no rewrite of the table.
alter table fanout.task add column nonce integer not null default 0;
alter table fanout.task alter column nonce set default (random() * 2147483646)::integer + 1;

alter table fanout.definition add column nonce integer not null default 0;
alter table fanout.definition alter column nonce set default (random() * 2147483646)::integer + 1;

-- Series of pages that a skipped page ended early. Such a page's task is skipped and has an error.
alter table fanout.tally add column truncated bigint not null default 0;

create or replace view fanout.runs as
select r.id, r.job, r.state, r.cause, r.scheduled_for, r.started_at, r.finished_at,
       t.total, t.total - t.succeeded - t.skipped - t.dead - t.dismissed - t.cancelled as pending,
       t.succeeded, t.skipped, t.dead, t.dismissed, t.cancelled, t.retries,
       r.error, r.planned_at, r.parent_id, t.truncated
from fanout.run r,
     lateral (select coalesce(sum(total), 0)::bigint as total,
                     coalesce(sum(succeeded), 0)::bigint as succeeded,
                     coalesce(sum(skipped), 0)::bigint as skipped,
                     coalesce(sum(dead), 0)::bigint as dead,
                     coalesce(sum(dismissed), 0)::bigint as dismissed,
                     coalesce(sum(cancelled), 0)::bigint as cancelled,
                     coalesce(sum(retries), 0)::bigint as retries,
                     coalesce(sum(truncated), 0)::bigint as truncated
              from fanout.tally where run_id = r.id) t;

-- Format 1 let a copy of a scheduler's job file replace the job's definition.
update fanout.job j set definition_id = f.definition_id, path = f.path
from fanout.job_file f join fanout.definition d on d.id = f.definition_id
where d.job = j.name and j.path not in (select path from fanout.job_file);
