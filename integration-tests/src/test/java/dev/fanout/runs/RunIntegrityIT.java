package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.fanout.api.RunSummary;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.internal.replay.ReplaySelection;
import dev.fanout.producer.internal.replay.ReplayService;
import dev.fanout.store.replay.OffsetRange;
import dev.fanout.testsupport.StubHttpServer.Response;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One run, file or outcome never takes the place of another. */
class RunIntegrityIT {
    private static final String STOCK_JOB = """
            steps:
              - {each: item, get: SITE/list}
              - each: row
                get: SITE/stock
                fields: {id: $item.id, price: $item.price, stock: .stock}
                save: {table: item, key: id}
            """;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    /** The price and the stock that the server reports. A request to {@link #missingPath} gets 404. */
    private final AtomicInteger siteValue = new AtomicInteger(10);

    private volatile String missingPath = "";

    private RunSummary runStockJob(int value, String missing) {
        if (fixture.httpServer.getRequests().isEmpty()) {
            fixture.httpServer.addRoute(
                    "/",
                    request -> request.target().equals(missingPath)
                            ? Response.of(404, "")
                            : Response.ofJson("{'id': 1, 'price': %1$d, 'stock': %1$d}".formatted(siteValue.get())));
        }
        siteValue.set(value);
        missingPath = missing;
        return fixture.runJob(STOCK_JOB);
    }

    private void retry(RunSummary run) {
        siteValue.set(30);
        missingPath = "";
        fixture.getRuntime()
                .createLifecycleService()
                .retryRun(run.id(), fixture.getRuntime().createJobRegistry().getCurrentDefinition(fixture.jobName));
        assertThat(fixture.awaitRun(run.id()).hasSucceeded()).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"/stock, 20|30", "/list, 30|30"})
    void retryAfterLaterSuccessUpdatesOnlyFreshColumns(String missing, String expected) {
        RunSummary failed = runStockJob(10, missing);
        runStockJob(20, "");

        retry(failed);

        assertThat(fixture.queryRows("select price, stock from item")).containsExactly(expected);
    }

    @Test
    void retryOfLatestRunUpdatesEveryColumn() {
        runStockJob(5, "");

        retry(runStockJob(10, "/stock"));

        assertThat(fixture.queryRows("select price, stock from item")).containsExactly("10|30");
    }

    @Test
    void replayAfterLaterSuccessUpdatesOnlyFreshColumns() {
        runStockJob(10, "");
        ReplayService replayer = fixture.getRuntime().createReplayService();
        JobDefinition job = fixture.getRuntime().createJobRegistry().getCurrentDefinition(fixture.jobName);
        List<OffsetRange> firstRun = replayer.startReplay(job, new ReplaySelection.Offsets(null, 0, null), true)
                .ranges();
        runStockJob(20, "");
        siteValue.set(30);

        ReplayService.Replay replay = replayer.startReplay(job, new ReplaySelection.Previewed(firstRun), false);
        fixture.awaitRun(replay.run());

        assertThat(replay.tasks()).isEqualTo(2);
        assertThat(fixture.queryRows("select price, stock from item")).containsExactly("20|30");
    }

    @Test
    void applicationsJobIsTakenOverOnlyOnRequest() {
        fixture.getClient().define("name: " + fixture.jobName + "\nsteps: [{each: row, list: [1, 2]}]");
        String file = fixture.writeJob("steps: [{each: row, list: [1]}]").toString();

        fixture.runCommand("run", file).assertFailure(2, "belongs to an application", "--take-over");
        fixture.runCommand("run", "--take-over", file).assertSuccess();
    }

    @Test
    void awaitWithShortTimeoutsStillPlansWholeRun() {
        long run = fixture.getClient()
                .start(
                        fixture.writeJob(
                                "steps: [{each: n, range: {from: 1, to: 100000}, fields: {id: . + 1}, save: {table: item, key: id}}]"));

        FanoutTestExtension.waitUntilAsserted(() -> assertThatCode(
                        () -> fixture.getClient().await(run, Duration.ofMillis(50)))
                .doesNotThrowAnyException());

        assertThat(fixture.getClient().run(run).hasSucceeded()).isTrue();
        assertThat(fixture.countRows("item")).isEqualTo(100_000);
    }
}
