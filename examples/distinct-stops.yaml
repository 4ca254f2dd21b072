# Many routes call at the same stops. `unique` fetches each stop once in a run.
name: distinct-stops
steps:
  - each: route
    get: https://transit.example/routes
    rows: .routes[]
  - each: call
    get: https://transit.example/routes/${route.id}
    rows: .stops[]
    fields: {route: $route.id, position: $index, stop: .id}
    save: {table: route_stop, key: [route, position], columns: {position: integer}}
  - each: stop
    unique: $call.stop
    get: https://transit.example/stops/${call.stop}
    skip: 404
    fields: {id: $call.stop, name: .name}
    save: {table: bus_stop, key: id}
