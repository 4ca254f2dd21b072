package dev.fanout.fault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests bodies of which only one fits in a worker's heap of 192 MiB at a time. */
@Tag("slow")
class HeapIsolationIT {
    private static final int ROW_COUNT = 130_000;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void largeBodiesUseNoAttemptAndLeaveRoomForSmallJob(boolean isCompressed) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try (OutputStream content = isCompressed ? new GZIPOutputStream(body) : body) {
            content.write(IntStream.range(0, ROW_COUNT)
                    .mapToObj("{\"id\":%1$d,\"name\":\"row number %1$d\"}"::formatted)
                    .toList()
                    .toString()
                    .getBytes(UTF_8));
        }
        fixture.httpServer
                .addDelayedRoute("/item", 0)
                .addRoute("/large", request -> new StubHttpServer.Response(200, body.toByteArray()));
        ChildProcess service = fixture.startProcess("worker");

        long largeRun = fixture.getClient().start(fixture.writeJob(fixture.jobName + "-large", """
                attempts: 1
                steps:
                  - {each: n, range: {from: 1, to: 30}}
                  - {each: body, get: "SITE/large/${n}", fields: {n: $n, row_count: length}, save: {table: body, key: n}}
                """));
        fixture.startScheduler();
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getRequests("/large")).hasSizeGreaterThanOrEqualTo(10));
        long smallRun = fixture.getClient().start(fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 20)));

        assertThat(fixture.awaitRun(smallRun).succeeded()).isEqualTo(20);
        assertThat(fixture.listDeadTaskErrors(fixture.awaitRun(largeRun))).isEmpty();
        assertThat(fixture.queryRows("select row_count, count(*) from body group by 1"))
                .containsExactly(ROW_COUNT + "|30");
        assertThat(fixture.httpServer.countDuplicateRequests()).isZero();
        service.stop().assertSuccess();
    }
}
