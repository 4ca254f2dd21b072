name: bus-stops
schedule: "0 3 * * *"
zone: Asia/Shanghai
steps:
  - each: line                      # 1,000 rows
    file: lines.csv
  - each: seq                       # × 20
    range: {from: 1, to: 20}
  - each: stop                      # = 20,000 tasks
    get: https://transit.example/lines/${line.id}/stops/${seq}
    fields: {line: $line.id, seq: $seq, name: .name, lat: .location.lat}
    save: {table: stop, key: [line, seq], columns: {seq: integer, lat: numeric}}
