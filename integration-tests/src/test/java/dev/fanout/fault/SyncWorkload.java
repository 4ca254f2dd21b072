package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.ChangeFeedReader;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;

/**
 * Keeps a table in sync with a changing catalog, in overlapping runs, while the chaos test injects faults. Some runs get a
 * dead task and are retried, some a skipped page, some one empty response or only those, and some an outage of the site.
 */
final class SyncWorkload implements AutoCloseable {
    static final String JOB = "catalog";

    private static final String TOPIC = "catalog.products";
    private static final int CATEGORY_COUNT = 30;
    private static final long PRODUCT_INTERVAL_MILLIS = 3_000;
    private static final long OUTAGE_MILLIS = 5_000;

    private final FanoutTestExtension fixture;
    private final StubHttpServer site = new StubHttpServer().addRoute("/category", this::handleRequest);
    private final long startMillis = System.currentTimeMillis();
    private final Set<String> failedTargets = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Long> outageStartsByNumber = new ConcurrentHashMap<>();
    private final Map<String, Integer> numbersByRun = new ConcurrentHashMap<>();
    private final AtomicInteger runCount = new AtomicInteger();
    private volatile boolean isFinalRun;

    SyncWorkload(FanoutTestExtension fixture) {
        this.fixture = fixture;
        fixture.queryRows("""
                create table product (id integer primary key, price bigint);
                create table removal (id integer, removed_at timestamptz default clock_timestamp());
                create function record_removal() returns trigger language plpgsql as 'begin insert into public.removal values (old.id); return old; end';
                create trigger record_removal after delete on product for each row execute function record_removal();
                insert into product values (-1, 0)
                """);
        fixture.getClient().define("""
                name: %s
                partitions: 6
                backoff: 500ms
                tolerate: 1
                steps:
                  - {each: category, range: {from: 0, to: %d}}
                  - each: product
                    get: %s/category/${category}?run=${run.id}&page=${page}
                    page: {next: .next}
                    skip: 410
                    rows: .products[]
                    save: {table: product, key: id, columns: {id: integer, price: bigint}, missing: delete, max_removed: 90%%, publish: %s}
                """.formatted(JOB, CATEGORY_COUNT - 1, site.getUrl(), TOPIC));
    }

    /**
     * A category's first page has five products that always exist. Its second has one, which a new product replaces
     * every few seconds.
     */
    private StubHttpServer.Response handleRequest(StubHttpServer.RecordedRequest request) {
        int category = Integer.parseInt(request.getLastPathSegment());
        boolean isFirstPage = request.getParameter("page") == null;
        long nowMillis = System.currentTimeMillis();
        int number = isFinalRun
                ? 0
                : numbersByRun.computeIfAbsent(request.getParameter("run"), run -> runCount.getAndIncrement());
        if (number % 8 == 2 && category == 0 && failedTargets.add(request.target())) {
            return StubHttpServer.Response.of(404, "");
        }
        if (number % 8 == 3 && !isFirstPage) {
            return StubHttpServer.Response.of(410, "");
        }
        if (number % 8 == 4 || (number % 8 == 5 && category == number % CATEGORY_COUNT)) {
            return StubHttpServer.Response.ofJson("{'products': []}");
        }
        if (number % 16 == 6
                && nowMillis < outageStartsByNumber.computeIfAbsent(number, unused -> nowMillis) + OUTAGE_MILLIS) {
            return StubHttpServer.Response.of(502, "");
        }
        long period = (nowMillis - startMillis) / PRODUCT_INTERVAL_MILLIS;
        LongStream ids = isFirstPage
                ? LongStream.range(5L * category, 5L * category + 5)
                : LongStream.of(1_000 * (period + 1) + category);
        return StubHttpServer.Response.ofJson("{'products': %s, 'next': %s}"
                .formatted(
                        ids.mapToObj(id -> "{'id': %d, 'price': %d}".formatted(id, id % 2 * period))
                                .toList(),
                        isFirstPage ? "2" : "null"));
    }

    /** Keeps two runs active. */
    void ensureActiveRuns() {
        fixture.queryRows("select id from fanout.runs where job = '" + JOB
                        + "' and dead > 0 and state <> 'running' limit 1")
                .forEach(id -> fixture.getClient().retry(Long.parseLong(id)));
        if (fixture.countRows("fanout.runs where job = '" + JOB + "' and state = 'running'") < 2) {
            fixture.getClient().start(JOB);
        }
    }

    /** No run of the job may be active. */
    void assertInvariants() {
        isFinalRun = true;
        RunSummary run = fixture.awaitRun(fixture.getClient().start(JOB));
        assertThat(run.error()).isNull();
        assertThat(fixture.queryRows(
                        "select id from removal where id < 1000 or extract(epoch from removed_at) * 1000 < %d + id / 1000 * %d"
                                .formatted(startMillis, PRODUCT_INTERVAL_MILLIS)))
                .as("rows that were removed while they existed")
                .isEmpty();
        assertThat(fixture.countRows("product")).as("rows after a complete run").isEqualTo(6 * CATEGORY_COUNT + 1);
        assertThat(fixture.queryRows("select error from fanout.tasks where state = 'dead' and error like '%502%'"))
                .as("tasks that an outage killed")
                .isEmpty();
        ChangeFeedReader.assertReplayEqualsTable(fixture, TOPIC, "(select * from product where id >= 0)");
        System.out.printf(
                "%d runs removed %d rows, none of which still existed, and the feed equals the table%n",
                numbersByRun.size(), fixture.countRows("removal"));
    }

    @Override
    public void close() {
        site.close();
    }
}
