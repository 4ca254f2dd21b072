# Keeps a table equal to an OAuth2 API, and publishes each change to a Kafka topic.
name: product-sync
schedule: "0 * * * *"
http:
  auth:
    oauth2:
      token_url: https://id.example/token
      client_id: ${env.SHOP_CLIENT_ID}
      client_secret: ${env.SHOP_CLIENT_SECRET}
      scope: products.read
steps:
  - each: product
    get: https://shop.example/products?cursor=${page}
    page: {next: .next_cursor}
    rows: .products[]
    save:
      table: product
      key: id
      columns: auto
      missing: delete
      min_rows: 1
      publish: shop.products
