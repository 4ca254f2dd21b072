SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA fanout;
CREATE TYPE fanout.task_state AS ENUM (
    'pending',
    'succeeded',
    'skipped',
    'dead',
    'dismissed',
    'cancelled'
);
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE fanout.definition (
    id bigint NOT NULL,
    job text NOT NULL,
    text text NOT NULL,
    handlers text[] NOT NULL
);
ALTER TABLE fanout.definition ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME fanout.definition_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE fanout.flyway_schema_history (
    installed_rank integer NOT NULL,
    version character varying(50),
    description character varying(200) NOT NULL,
    type character varying(20) NOT NULL,
    script character varying(1000) NOT NULL,
    checksum integer,
    installed_by character varying(100) NOT NULL,
    installed_on timestamp without time zone DEFAULT now() NOT NULL,
    execution_time integer NOT NULL,
    success boolean NOT NULL
);
CREATE TABLE fanout.host (
    name text NOT NULL,
    next_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL,
    held_until timestamp with time zone DEFAULT '-infinity'::timestamp with time zone NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE fanout.job (
    name text NOT NULL,
    definition_id bigint NOT NULL,
    path text,
    paused boolean DEFAULT false NOT NULL,
    schedule text,
    ticked_until timestamp with time zone,
    skipped_ticks bigint DEFAULT 0 NOT NULL,
    CONSTRAINT job_check CHECK (((schedule IS NULL) = (ticked_until IS NULL)))
);
CREATE TABLE fanout.job_file (
    path text NOT NULL,
    definition_id bigint,
    error text,
    CONSTRAINT job_file_check CHECK (((definition_id IS NOT NULL) OR (error IS NOT NULL)))
);
CREATE TABLE fanout.ledger (
    id text DEFAULT "left"(replace((gen_random_uuid())::text, '-'::text, ''::text), 12) NOT NULL,
    only_row boolean DEFAULT true NOT NULL,
    CONSTRAINT ledger_only_row_check CHECK (only_row)
);
CREATE UNLOGGED TABLE fanout.load (
    job text NOT NULL,
    worker text NOT NULL,
    partition integer NOT NULL,
    backlog bigint NOT NULL,
    threads integer NOT NULL,
    task_seconds double precision NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    promised bigint DEFAULT 0 NOT NULL,
    promised_at timestamp with time zone
)
WITH (fillfactor='30');
CREATE TABLE fanout.outbox (
    id bigint NOT NULL,
    job text NOT NULL,
    run_id bigint NOT NULL,
    step text NOT NULL,
    ticket integer NOT NULL,
    task_ids bigint[] NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    partition integer,
    topic_id text,
    end_offsets bigint[],
    CONSTRAINT outbox_check CHECK (((topic_id IS NULL) = (end_offsets IS NULL)))
);
ALTER TABLE fanout.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME fanout.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE fanout.permit (
    host text NOT NULL,
    id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE fanout.rewind (
    job text NOT NULL,
    partition integer NOT NULL,
    from_offset bigint NOT NULL,
    to_offset bigint NOT NULL,
    noted_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE fanout.run (
    id bigint NOT NULL,
    job text NOT NULL,
    definition_id bigint NOT NULL,
    state text DEFAULT 'running'::text NOT NULL,
    cause text NOT NULL,
    parent_id bigint,
    variable jsonb NOT NULL,
    digest text,
    round integer DEFAULT 1 NOT NULL,
    error text,
    scheduled_for timestamp with time zone NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    planned_at timestamp with time zone,
    finished_at timestamp with time zone,
    CONSTRAINT run_cause_check CHECK ((cause = ANY (ARRAY['schedule'::text, 'manual'::text, 'application'::text, 'replay'::text, 'on_success'::text, 'on_failure'::text]))),
    CONSTRAINT run_check CHECK (((state = 'running'::text) = (finished_at IS NULL))),
    CONSTRAINT run_state_check CHECK ((state = ANY (ARRAY['running'::text, 'succeeded'::text, 'failed'::text, 'cancelled'::text])))
);
CREATE TABLE fanout.run_file (
    run_id bigint NOT NULL,
    name text NOT NULL,
    chunk integer NOT NULL,
    content bytea NOT NULL
);
ALTER TABLE fanout.run ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME fanout.run_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE fanout.tally (
    run_id bigint NOT NULL,
    step text NOT NULL,
    slot integer NOT NULL,
    total bigint DEFAULT 0 NOT NULL,
    succeeded bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    dead bigint DEFAULT 0 NOT NULL,
    dismissed bigint DEFAULT 0 NOT NULL,
    cancelled bigint DEFAULT 0 NOT NULL,
    retries bigint DEFAULT 0 NOT NULL,
    error text,
    error_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
)
WITH (fillfactor='30');
CREATE VIEW fanout.runs AS
 SELECT r.id,
    r.job,
    r.state,
    r.cause,
    r.scheduled_for,
    r.started_at,
    r.finished_at,
    t.total,
    (((((t.total - t.succeeded) - t.skipped) - t.dead) - t.dismissed) - t.cancelled) AS pending,
    t.succeeded,
    t.skipped,
    t.dead,
    t.dismissed,
    t.cancelled,
    t.retries,
    r.error,
    r.planned_at,
    r.parent_id
   FROM fanout.run r,
    LATERAL ( SELECT (COALESCE(sum(tally.total), (0)::numeric))::bigint AS total,
            (COALESCE(sum(tally.succeeded), (0)::numeric))::bigint AS succeeded,
            (COALESCE(sum(tally.skipped), (0)::numeric))::bigint AS skipped,
            (COALESCE(sum(tally.dead), (0)::numeric))::bigint AS dead,
            (COALESCE(sum(tally.dismissed), (0)::numeric))::bigint AS dismissed,
            (COALESCE(sum(tally.cancelled), (0)::numeric))::bigint AS cancelled,
            (COALESCE(sum(tally.retries), (0)::numeric))::bigint AS retries
           FROM fanout.tally
          WHERE (tally.run_id = r.id)) t;
CREATE TABLE fanout.sample (
    job text NOT NULL,
    at timestamp with time zone NOT NULL,
    pending bigint NOT NULL,
    open_runs bigint[] NOT NULL,
    finished bigint NOT NULL,
    last_run bigint NOT NULL,
    lag bigint NOT NULL,
    offsets bigint[] NOT NULL
);
CREATE TABLE fanout.seen (
    run_id bigint NOT NULL,
    step text NOT NULL,
    digest bytea NOT NULL
);
CREATE TABLE fanout.task (
    run_id bigint NOT NULL,
    id bigint NOT NULL,
    finished_at timestamp with time zone,
    state fanout.task_state DEFAULT 'pending'::fanout.task_state NOT NULL,
    ticket integer DEFAULT 1 NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    millis integer,
    crashes smallint DEFAULT 0 NOT NULL,
    is_handed boolean DEFAULT false NOT NULL,
    origin_id bigint,
    step text NOT NULL,
    input text NOT NULL,
    worker text,
    error text
)
WITH (fillfactor='50');
ALTER TABLE fanout.task ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME fanout.task_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW fanout.tasks AS
 SELECT task.id,
    task.run_id,
    task.step,
    (task.state)::text AS state,
    task.attempts,
    (task.input)::jsonb AS input,
    task.error,
    task.worker,
    task.finished_at,
    task.millis,
    task.origin_id
   FROM fanout.task;
CREATE TABLE fanout.worker (
    name text NOT NULL,
    threads integer NOT NULL,
    running integer NOT NULL,
    held integer NOT NULL,
    jobs text[] NOT NULL,
    handlers text[] NOT NULL,
    seen_at timestamp with time zone NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE public.square (
    n text NOT NULL,
    value text
);
INSERT INTO fanout.definition OVERRIDING SYSTEM VALUE VALUES (1, 'stored', 'name: stored
partitions: 2
backoff: 3s
steps:
  - {each: n, list: [0]}
  - {each: square, java: square, fields: {n: $n, value: .}, save: {table: square, key: n}}
', '{square}');
INSERT INTO fanout.flyway_schema_history VALUES (0, NULL, '<< Flyway Schema Creation >>', 'SCHEMA', '"fanout"', NULL, 'postgres', '2027-01-04 11:36:55.848599', 0, true);
INSERT INTO fanout.flyway_schema_history VALUES (1, '1', 'ledger', 'SQL', 'V1__ledger.sql', 1452222362, 'postgres', '2027-01-04 11:36:55.872055', 179, true);
INSERT INTO fanout.job VALUES ('stored', 1, NULL, false, NULL, NULL, 0);
INSERT INTO fanout.ledger VALUES ('12af7dcd5441', true);
INSERT INTO fanout.outbox OVERRIDING SYSTEM VALUE VALUES (3, 'stored', 3, 'square', 1, '{7,8,9}', '2027-01-04 11:36:57.945877+00', NULL, 'mQBVADTMT7WJAkejH6vfAA', '{4,5}');
INSERT INTO fanout.outbox OVERRIDING SYSTEM VALUE VALUES (4, 'stored', 3, 'square', 2, '{8}', '2027-01-04 11:37:01.866486+00', NULL, NULL, NULL);
INSERT INTO fanout.run OVERRIDING SYSTEM VALUE VALUES (1, 'stored', 1, 'succeeded', 'application', NULL, '{"time": "2027-01-04T11:36:56Z", "previous": null}', NULL, 1, NULL, '2027-01-04 11:36:56+00', '2027-01-04 11:36:56.197941+00', '2027-01-04 11:36:56.35463+00', '2027-01-04 11:36:57.268394+00');
INSERT INTO fanout.run OVERRIDING SYSTEM VALUE VALUES (2, 'stored', 1, 'failed', 'application', NULL, '{"time": "2027-01-04T11:36:57Z", "previous": null}', NULL, 1, NULL, '2027-01-04 11:36:57+00', '2027-01-04 11:36:57.366532+00', '2027-01-04 11:36:57.411457+00', '2027-01-04 11:36:57.628603+00');
INSERT INTO fanout.run OVERRIDING SYSTEM VALUE VALUES (3, 'stored', 1, 'running', 'application', NULL, '{"time": "2027-01-04T11:36:57Z", "previous": null}', NULL, 1, NULL, '2027-01-04 11:36:57+00', '2027-01-04 11:36:57.886524+00', '2027-01-04 11:36:57.965863+00', NULL);
INSERT INTO fanout.run_file VALUES (2, '@rows', 0, '\x5b342c352c365d');
INSERT INTO fanout.run_file VALUES (3, '@rows', 0, '\x5b372c382c395d');
INSERT INTO fanout.sample VALUES ('stored', '2027-01-04 11:36:57.509086+00', 3, '{2}', 0, 2, 3, '{-1,-1}');
INSERT INTO fanout.tally VALUES (1, 'square', 24, 3, 0, 0, 0, 0, 0, 0, NULL, NULL, '2027-01-04 11:36:56.316376+00');
INSERT INTO fanout.tally VALUES (1, 'square', 48, 0, 3, 0, 0, 0, 0, 0, NULL, NULL, '2027-01-04 11:36:57.215439+00');
INSERT INTO fanout.tally VALUES (2, 'square', 24, 3, 0, 0, 0, 0, 0, 0, NULL, NULL, '2027-01-04 11:36:57.40102+00');
INSERT INTO fanout.tally VALUES (2, 'square', 28, 0, 2, 0, 1, 0, 0, 0, 'five is refused', '2027-01-04 11:36:57.584795+00', '2027-01-04 11:36:57.603976+00');
INSERT INTO fanout.tally VALUES (3, 'square', 52, 3, 0, 0, 0, 0, 0, 0, NULL, NULL, '2027-01-04 11:36:57.945877+00');
INSERT INTO fanout.tally VALUES (3, 'square', 28, 0, 1, 0, 0, 0, 0, 1, 'java.io.IOException: eight fails for now', '2027-01-04 11:36:58.159103+00', '2027-01-04 11:36:58.159103+00');
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (1, 1, '2027-01-04 11:36:57.199464+00', 'succeeded', 1, 1, 6, 0, false, NULL, 'square', '{"n":1}', 'worker-1', NULL);
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (1, 2, '2027-01-04 11:36:57.215439+00', 'succeeded', 1, 1, 0, 0, false, NULL, 'square', '{"n":2}', 'worker-1', NULL);
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (1, 3, '2027-01-04 11:36:57.215439+00', 'succeeded', 1, 1, 0, 0, false, NULL, 'square', '{"n":3}', 'worker-1', NULL);
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (2, 5, '2027-01-04 11:36:57.584795+00', 'dead', 1, 1, 0, 0, false, NULL, 'square', '{"n":5}', 'worker-1', 'five is refused');
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (2, 4, '2027-01-04 11:36:57.603976+00', 'succeeded', 1, 1, 0, 0, false, NULL, 'square', '{"n":4}', 'worker-1', NULL);
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (2, 6, '2027-01-04 11:36:57.603976+00', 'succeeded', 1, 1, 0, 0, false, NULL, 'square', '{"n":6}', 'worker-1', NULL);
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (3, 9, NULL, 'pending', 1, 0, NULL, 1, false, NULL, 'square', '{"n":9}', NULL, NULL);
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (3, 7, '2027-01-04 11:36:58.132658+00', 'succeeded', 1, 1, 4, 0, false, NULL, 'square', '{"n":7}', 'worker-1', NULL);
INSERT INTO fanout.task OVERRIDING SYSTEM VALUE VALUES (3, 8, NULL, 'pending', 2, 1, 4, 0, false, NULL, 'square', '{"n":8}', 'worker-1', 'java.io.IOException: eight fails for now');
INSERT INTO public.square VALUES ('1', '1');
INSERT INTO public.square VALUES ('2', '4');
INSERT INTO public.square VALUES ('3', '9');
INSERT INTO public.square VALUES ('4', '16');
INSERT INTO public.square VALUES ('6', '36');
INSERT INTO public.square VALUES ('7', '49');
SELECT pg_catalog.setval('fanout.definition_id_seq', 1, true);
SELECT pg_catalog.setval('fanout.outbox_id_seq', 4, true);
SELECT pg_catalog.setval('fanout.run_id_seq', 3, true);
SELECT pg_catalog.setval('fanout.task_id_seq', 9, true);
ALTER TABLE ONLY fanout.definition
    ADD CONSTRAINT definition_pkey PRIMARY KEY (id);
ALTER TABLE ONLY fanout.flyway_schema_history
    ADD CONSTRAINT flyway_schema_history_pk PRIMARY KEY (installed_rank);
ALTER TABLE ONLY fanout.host
    ADD CONSTRAINT host_pkey PRIMARY KEY (name);
ALTER TABLE ONLY fanout.job_file
    ADD CONSTRAINT job_file_pkey PRIMARY KEY (path);
ALTER TABLE ONLY fanout.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (name);
ALTER TABLE ONLY fanout.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY fanout.load
    ADD CONSTRAINT load_pkey PRIMARY KEY (job, worker);
ALTER TABLE ONLY fanout.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY fanout.permit
    ADD CONSTRAINT permit_pkey PRIMARY KEY (host, id);
ALTER TABLE ONLY fanout.rewind
    ADD CONSTRAINT rewind_pkey PRIMARY KEY (job, partition);
ALTER TABLE ONLY fanout.run_file
    ADD CONSTRAINT run_file_pkey PRIMARY KEY (run_id, name, chunk);
ALTER TABLE ONLY fanout.run
    ADD CONSTRAINT run_pkey PRIMARY KEY (id);
ALTER TABLE ONLY fanout.sample
    ADD CONSTRAINT sample_pkey PRIMARY KEY (job, at);
ALTER TABLE ONLY fanout.seen
    ADD CONSTRAINT seen_pkey PRIMARY KEY (run_id, step, digest);
ALTER TABLE ONLY fanout.tally
    ADD CONSTRAINT tally_pkey PRIMARY KEY (run_id, step, slot);
ALTER TABLE ONLY fanout.task
    ADD CONSTRAINT task_pkey PRIMARY KEY (run_id, id);
ALTER TABLE ONLY fanout.worker
    ADD CONSTRAINT worker_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.square
    ADD CONSTRAINT square_pkey PRIMARY KEY (n);
CREATE UNIQUE INDEX definition_job_md5_idx ON fanout.definition USING btree (job, md5(text));
CREATE INDEX flyway_schema_history_s_idx ON fanout.flyway_schema_history USING btree (success);
CREATE INDEX host_held_until_idx ON fanout.host USING btree (held_until);
CREATE INDEX outbox_job_due_at_idx ON fanout.outbox USING btree (job, due_at) WHERE (topic_id IS NULL);
CREATE INDEX outbox_job_id_idx ON fanout.outbox USING btree (job, id) WHERE (topic_id IS NOT NULL);
CREATE INDEX run_job_id_idx ON fanout.run USING btree (job, id);
CREATE INDEX run_job_idx ON fanout.run USING btree (job) WHERE (state = 'running'::text);
CREATE UNIQUE INDEX run_job_scheduled_for_idx ON fanout.run USING btree (job, scheduled_for) WHERE (cause = 'schedule'::text);
CREATE INDEX run_job_scheduled_for_idx1 ON fanout.run USING btree (job, scheduled_for) WHERE ((state = 'succeeded'::text) AND (cause = ANY (ARRAY['schedule'::text, 'manual'::text])));
CREATE INDEX task_run_id_id_idx ON fanout.task USING btree (run_id, id) WHERE (error IS NOT NULL);
ALTER TABLE ONLY fanout.job
    ADD CONSTRAINT job_definition_id_fkey FOREIGN KEY (definition_id) REFERENCES fanout.definition(id);
ALTER TABLE ONLY fanout.job_file
    ADD CONSTRAINT job_file_definition_id_fkey FOREIGN KEY (definition_id) REFERENCES fanout.definition(id);
ALTER TABLE ONLY fanout.run
    ADD CONSTRAINT run_definition_id_fkey FOREIGN KEY (definition_id) REFERENCES fanout.definition(id);
ALTER TABLE ONLY fanout.run_file
    ADD CONSTRAINT run_file_run_id_fkey FOREIGN KEY (run_id) REFERENCES fanout.run(id) ON DELETE CASCADE;
ALTER TABLE ONLY fanout.run
    ADD CONSTRAINT run_job_fkey FOREIGN KEY (job) REFERENCES fanout.job(name);
ALTER TABLE ONLY fanout.tally
    ADD CONSTRAINT tally_run_id_fkey FOREIGN KEY (run_id) REFERENCES fanout.run(id) ON DELETE CASCADE;
