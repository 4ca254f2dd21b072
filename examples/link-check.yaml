# Parents from your own table, and a Java handler for the work. The handler is in examples/library.
name: link-check
attempts: 3
timeout: 20s
steps:
  - each: link
    sql: select id, url from link
  - each: result
    java: check-link
    save: {table: link_result, key: id, columns: {id: bigint, status: integer}}
