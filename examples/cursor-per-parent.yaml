# Fetches each project's issues since that project's own last success, so a new project gets its whole history.
name: cursor-per-parent
schedule: "0 * * * *"
steps:
  - each: project
    sql: |
      select id, coalesce(synced_until, '1970-01-01Z') as since
      from project left join project_cursor on project = id
  - each: issue
    get: https://tracker.example/projects/${project.id}/issues
    query: {updated_since: "${project.since}"}
    rows: .[]
    save: {table: project_issue, key: id, columns: {id: bigint, title: text}}
  - each: cursor
    after: project
    sql: |
      insert into project_cursor values (${project.id}, ${run.time}::timestamptz)
      on conflict (project) do update set synced_until = greatest(project_cursor.synced_until, excluded.synced_until)
