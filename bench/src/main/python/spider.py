"""Scrapy in the race `fetch`: 30 requests at a time, and rows stored 500 at a time.

It says when its imports are done, and starts when it reads the number of pages.
"""

import json
import os
import sys

import psycopg
import scrapy
from scrapy.crawler import CrawlerProcess

BATCH = 500
UPSERT = """
    insert into page (id, body) select unnest(%s::bigint[]), unnest(%s::text[])::jsonb
    on conflict (id) do update set body = excluded.body
"""


class Stops(scrapy.Spider):
    name = "stops"

    def __init__(self, url, count, database):
        super().__init__()
        self.url, self.count, self.database, self.rows = url, count, database, []

    async def start(self):
        for number in range(1, self.count + 1):
            yield scrapy.Request(f"{self.url}{number}", dont_filter=True)

    def parse(self, response):
        self.rows.append(response.json())
        if len(self.rows) == BATCH:
            self.store()

    def closed(self, reason):
        self.store()

    def store(self):
        self.database.execute(UPSERT, ([row["id"] for row in self.rows], [json.dumps(row) for row in self.rows]))
        self.rows = []


def main():
    database = psycopg.connect(os.environ["FANOUT_DB"], autocommit=True)
    process = CrawlerProcess(
        {
            "CONCURRENT_REQUESTS": 30,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 30,
            "COOKIES_ENABLED": False,
            "HTTPPROXY_ENABLED": False,
            "LOG_LEVEL": "WARNING",
            "TELNETCONSOLE_ENABLED": False,
        }
    )
    print("ready", flush=True)
    process.crawl(Stops, sys.argv[1], int(input()), database)
    process.start()


if __name__ == "__main__":
    main()
