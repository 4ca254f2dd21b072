name: weather                       # HTML in GBK, months, and a summary once everything is in
steps:
  - each: city
    get: https://weather.example/shandong.htm
    as: html
    expect: css("dd > a")
    rows: css("dd > a")
    fields:
      code: attr("href") | capture("(?<c>[^/]+)[.]html").c
  - each: month
    range: {from: 2024-01-01, to: "${run.time}", by: P1M}
  - each: day
    get: https://weather.example/${city.code}/${month | date("yyyyMM")}.html
    as: html
    skip: 404
    expect: css("table")
    rows: css("tr:has(td > a)")
    fields:
      city: $city.code
      day: css("td:nth-child(1)") | text | parse_date("yyyy年MM月dd日")
      sky: css("td:nth-child(2)") | text
    save: {table: weather, key: [city, day], columns: {day: date}}
on_success:
  - each: summary
    sql: refresh materialized view weather_by_month
