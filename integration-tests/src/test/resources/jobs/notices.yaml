name: notices                       # form POST, page numbers, only what is new, errors inside a 200
schedule: "0 22 * * *"
zone: Asia/Shanghai
http:
  rate: 2/s
  headers:
    Authorization: Bearer ${env.EXCHANGE_TOKEN}
steps:
  - each: stock
    get: https://exchange.example/stocks.json
    rows: .stockList[]
  - each: notice
    post: https://exchange.example/notices
    form:
      stock: ${stock.code}
      since: ${run.previous // "2024-01-01" | shift("-P1D") | date("yyyy-MM-dd")}
      page: ${page}
    page: {first: 1, next: "if .hasMore then $page + 1 else null end"}
    abort: 401
    expect: .ok
    rows: .notices[]?
    fields: {code: $stock.code, id: .id, title: .title, raw: .}
    save: {table: notice, key: [code, id], columns: {raw: jsonb}}
