# 1,000 lines × 20 stops from the sample site. `fanout demo` runs this file.
# To run it yourself, start `fanout sample-site` first.
name: bus-stops
backoff: 500ms
steps:
  - each: line
    file: lines.csv
  - each: seq
    range: {from: 1, to: 20}
  - each: stop
    get: http://127.0.0.1:8099/lines/${line.id}/stops/${seq}
    fields: {line: $line.id, seq: $seq, name: .name, lat: .location.lat, lon: .location.lon}
    save:
      table: stop
      key: [line, seq]
      columns: {line: integer, seq: integer, lat: numeric, lon: numeric}
