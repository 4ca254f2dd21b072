package dev.fanout.fault;

import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The job and HTTP responses of the chaos test: three levels of pages, each listing its children. One page in 20 fails
 * on the first request, and one in 50 always fails. One leaf in 25 is a paginated series that is truncated by a skipped
 * page.
 */
final class TreeWorkload {
    private static final int ROOTS = 40;
    private static final int CHILDREN = 6;

    static final String JOB = """
            partitions: 12
            backoff: 100ms
            http: {headers: {X-Who: "${env.WHO}"}}
            steps:
              - {each: n, range: {from: 1, to: %d}}
              - {each: root, get: "SITE/node/${run.id}-${n}", save: %2$s}
              - {each: a, list: "$root.children[]"}
              - {each: branch, get: "SITE/node/${a}", save: %2$s}
              - {each: b, list: "$branch.children[]"}
              - {each: leaf, get: "SITE/node/${b}?page=${page}", page: {next: .next}, skip: 410, save: %2$s}
              - {each: branch_summary, after: branch, sql: "select summarize(${branch.id})"}
              - {each: root_summary, after: root, on_dead: continue, sql: "select summarize(${root.id})"}
            """.formatted(ROOTS, "{table: item, key: id, columns: {id: text}}");

    private final Set<String> failedOnce = ConcurrentHashMap.newKeySet();
    private final Set<String> slowWorkers = ConcurrentHashMap.newKeySet();

    StubHttpServer.Response handleRequest(StubHttpServer.RecordedRequest request) throws InterruptedException {
        String id = request.getLastPathSegment();
        Thread.sleep(slowWorkers.contains(request.getHeader("X-Who")) ? 1_000 : 100);
        if (request.getParameter("page") != null) {
            return StubHttpServer.Response.of(410, "");
        }
        if (isMissing(id)) {
            return StubHttpServer.Response.of(404, "");
        }
        if (hashToBucket(id) % 20 == 1 && failedOnce.add(id)) {
            return StubHttpServer.Response.of(503, "");
        }
        return StubHttpServer.Response.ofJson("{'id': '%s', 'next': %s, 'children': %s}"
                .formatted(
                        id,
                        isTruncated(id) ? "2" : "null",
                        listChildren(id, CHILDREN)
                                .map(child -> "'" + child + "'")
                                .toList()));
    }

    /** A summary records how many pages below its own were stored at that time. */
    static void createSummaryTable(FanoutTestExtension fixture) {
        fixture.queryRows("""
                create table summary (id text, page_count bigint);
                create index on item (id text_pattern_ops);
                create function summarize(parent text) returns void language sql as $$
                  insert into public.summary select parent, count(*) from public.item where id ~>~ (parent || '-') and id ~<~ (parent || '.') $$
                """);
    }

    /** Returns each summary of {@code run} as "id|page count". A branch with a dead leaf has none. */
    static Stream<String> listExpectedSummaries(String run) {
        return listExpectedPages(run).flatMap(id -> {
            int levels = 4 - id.split("-", -1).length;
            long pageCount = listSubtree(id, levels).count() - 1;
            return levels == 2 || (levels == 1 && pageCount == CHILDREN)
                    ? Stream.of(id + "|" + pageCount)
                    : Stream.of();
        });
    }

    void setSlow(String worker, boolean isSlow) {
        if (isSlow) {
            slowWorkers.add(worker);
        } else {
            slowWorkers.remove(worker);
        }
    }

    /** Returns the number of requests that failed with 503 and had to be retried. */
    int getTransientFailureCount() {
        return failedOnce.size();
    }

    /** Returns the ids of the pages that {@code run} is expected to store. */
    static Stream<String> listExpectedPages(String run) {
        return listChildren(run, ROOTS).flatMap(root -> listSubtree(root, 2));
    }

    private static Stream<String> listSubtree(String id, int levels) {
        return isMissing(id)
                ? Stream.of()
                : Stream.concat(
                        Stream.of(id),
                        listChildren(id, levels == 0 ? 0 : CHILDREN).flatMap(child -> listSubtree(child, levels - 1)));
    }

    private static Stream<String> listChildren(String id, int count) {
        return IntStream.rangeClosed(1, count).mapToObj(child -> id + "-" + child);
    }

    /** Returns true for a leaf that has a second page, which is skipped. */
    static boolean isTruncated(String id) {
        return id.split("-", -1).length == 4 && hashToBucket(id) % 25 == 3;
    }

    private static boolean isMissing(String id) {
        return hashToBucket(id) % 50 == 0;
    }

    private static int hashToBucket(String id) {
        return new SplittableRandom(id.hashCode()).nextInt(100);
    }
}
