create table if not exists account (email text primary key, is_confirmed boolean not null default false);
create table if not exists account_event (id bigint generated always as identity primary key, account text not null, name text not null);
create table if not exists line (id integer primary key, stop_count integer not null);
create table if not exists bus_stop (line_id integer, seq integer, name text not null, primary key (line_id, seq));
create table if not exists line_summary (line_id integer primary key, stop_count integer not null);
insert into line select id, 20 from generate_series(1, 1000) id on conflict do nothing;
