# HTML in GBK: a list of markets, and then each market's prices for the last three days.
name: market-prices
zone: Asia/Shanghai
http:
  concurrency: 2
steps:
  - each: market
    get: https://prices.example/markets.html
    as: html
    expect: css("ul.markets")
    rows: css("ul.markets a")
    fields:
      name: text
      url: attr("abs:href")
  - each: day
    range:
      from: ${run.time | shift("-P2D") | date("yyyy-MM-dd")}
      to: ${run.time}
  - each: price
    get: ${market.url}
    query:
      day: ${day | date("yyyyMMdd")}
    as: html
    expect: css("table.prices")
    rows: css("table.prices tr:has(td)")
    fields:
      market: $market.name
      day: $day
      品名: css("td:eq(0)") | text
      yuan: css("td:eq(1)") | text | rtrimstr("元")
    save: {table: price, key: [market, day, 品名], columns: {day: date, yuan: numeric}}
