package dev.fanout.producer.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.producer.internal.PlanningFixture;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Tests planning that fails, is interrupted or is concurrent. */
class RunPlannerTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(90);

    @AutoClose
    private final PlanningFixture fixture = new PlanningFixture();

    @Test
    void missingEmptyOrMalformedFileFailsRunBeforeAnyTask() {
        fixture.writeFile("jobs/empty.csv", "id\n\n");
        fixture.writeFile("jobs/ragged.csv", "id,name\n" + "1,a\n".repeat(30_000) + "2\n");
        Map<String, String> causes = Map.of(
                "missing.csv", "missing.csv: no such file",
                "empty.csv", "empty.csv has no rows",
                "ragged.csv", "ragged.csv: line 30002 has 1 cells");
        causes.forEach((file, cause) -> {
            RunSummary run =
                    fixture.runJob("steps: [{each: row, file: %s}, {each: item, java: absent}]".formatted(file));
            assertThat(run.state()).isEqualTo("failed");
            assertThat(run.error()).contains(cause);
        });
        assertThat(fixture.countRows("fanout.tasks")).isZero();
    }

    @Test
    void concurrentPlannersCreatingSameTableAllSucceed() {
        for (int iteration = 0; iteration < 20; iteration++) {
            long run = fixture.startRun(fixture.writeJob(
                    "steps: [{each: row, java: absent, save: {table: item%d, key: id, columns: {id: integer}}}]"
                            .formatted(iteration)));

            Stream.generate(() -> CompletableFuture.runAsync(
                            () -> fixture.planRun(run), body -> Threads.start("planner", body)))
                    .limit(4)
                    .toList()
                    .forEach(CompletableFuture::join);

            assertThat(fixture.getRun(run))
                    .extracting(RunSummary::error, RunSummary::total)
                    .containsExactly(null, 1L);
        }
    }

    @Test
    void interruptedPlanningRollsBackWithoutFailingRun() {
        long run = fixture.startRun(fixture.writeJob(
                "steps: [{each: n, range: {from: 1, to: 200000}, fields: {next: . + 1}}, {each: row, java: absent}]"));

        Thread planner = Threads.start("planner", () -> fixture.planRun(run));
        Awaitility.await()
                .atMost(TIMEOUT)
                .untilAsserted(() -> assertThat(fixture.queryRows("select last_value > 1 from fanout.task_id_seq"))
                        .containsExactly("true"));
        planner.interrupt();
        Threads.join(planner, TIMEOUT);

        assertThat(fixture.queryRows("select state, total, planned_at is null, error is null from fanout.runs"))
                .containsExactly("running|0|true|true");
    }
}
