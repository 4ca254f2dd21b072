# A paged API behind a token. Each run asks only for what has changed since the last one that succeeded.
name: new-tickets
schedule: "*/15 * * * *"
http:
  rate: 300/m
  headers:
    Authorization: Bearer ${env.HELPDESK_TOKEN}
steps:
  - each: ticket
    get: ${page}
    query:
      updated_since: ${run.previous | shift("-PT5M")}
    page:
      first: https://helpdesk.example/api/tickets
      next: $response.links.next
    abort: 401
    rows: .[]
    fields: {id: .id, subject: .subject, raw: .}
    save: {table: ticket, key: id, columns: {id: bigint, raw: jsonb}}
