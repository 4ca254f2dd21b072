-- When a scheduler last confirmed that it has loaded this source.
alter table fanout.job_source add column heartbeat_at timestamptz not null default now();

-- Whether source_path was removed from a scheduler's job directory.
alter table fanout.job add column is_file_removed boolean not null default false;
