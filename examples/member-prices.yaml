# Reads a table from a site that needs a login. A row that disappears is marked, not deleted.
name: member-prices
schedule: "0 6 * * *"
http:
  auth:
    login:
      post: https://wholesale.example/login
      form: {user: "${env.WHOLESALE_USER}", password: "${env.WHOLESALE_PASSWORD}"}
steps:
  - each: price
    get: https://wholesale.example/members/prices
    as: html
    expect: css("table.prices")
    rows: css("table.prices tr:has(td)")
    fields:
      sku: css("td.sku") | text
      price: css("td.price") | text
    save:
      table: member_price
      key: sku
      columns: {price: numeric}
      missing: {mark: withdrawn_at}
