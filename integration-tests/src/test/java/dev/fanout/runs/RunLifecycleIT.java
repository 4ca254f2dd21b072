package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.BadInputException;
import dev.fanout.api.GiveUpException;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.InvariantChecker;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests cancel and retry concurrently with child task creation and run completion. */
class RunLifecycleIT {
    private static final String TREE_JOB = """
            attempts: 1
            steps:
              - {each: n, range: {from: 1, to: 6}}
              - {each: parent, java: branch}
              - {each: child, java: branch}
              - {each: leaf, java: branch}
            """;

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private void assertRunCountsConsistent() {
        assertThat(fixture.queryRows(InvariantChecker.INCONSISTENT_RUNS_QUERY)).isEmpty();
    }

    @Test
    void cancelAtAnyPointLeavesNoPendingTask() {
        fixture.startWorker(FanoutTestExtension.createHandler("branch", task -> List.of(1, 2, 3, 4)));
        fixture.startScheduler();
        long taskCount = fixture.runJob(TREE_JOB).total();
        Random random = new Random(16);

        for (int iteration = 0; iteration < 25; iteration++) {
            long run = fixture.getClient().start(fixture.writeJob(TREE_JOB));
            long cancelAt = random.nextLong(taskCount + 20);
            for (RunSummary summary = fixture.getClient().run(run);
                    !summary.hasEnded() && summary.succeeded() < Math.min(cancelAt, taskCount);
                    summary = fixture.getClient().run(run)) {
                Thread.onSpinWait();
            }
            try {
                assertThat(fixture.getClient().cancel(run).state()).isEqualTo("cancelled");
            } catch (BadInputException e) {
                assertThat(fixture.getClient().run(run).succeeded())
                        .as("the run finished before the cancel")
                        .isEqualTo(taskCount);
            }
        }

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.measureLag().total().lag()).isZero());
        assertRunCountsConsistent();
        assertThat(fixture.countRows("fanout.runs where cancelled > 0")).isPositive();
    }

    @Test
    void concurrentRetriesCompleteTaskTreeOnce() {
        Set<Long> failedOnce = ConcurrentHashMap.newKeySet();
        fixture.startWorker(FanoutTestExtension.createHandler("branch", task -> {
            if (task.id() % 3 == 0 && failedOnce.add(task.id())) {
                throw new GiveUpException("not this time");
            }
            return List.of(1, 2, 3);
        }));
        fixture.queryRows("create table ending (state text)");
        String hook = ": [{each: once, sql: \"insert into ending values (${run.state})\"}]\n";
        Path file = fixture.writeJob(TREE_JOB + "on_success" + hook + "on_failure" + hook);
        JobDefinition job = JobFileParser.load(file);
        fixture.startScheduler();
        long run = fixture.getClient().start(file);
        AtomicInteger retries = new AtomicInteger();
        Runnable retryLoop = () -> FanoutTestExtension.waitUntilAsserted(() -> {
            try {
                fixture.getRuntime().createLifecycleService().retryRun(run, job);
                retries.incrementAndGet();
            } catch (BadInputException e) {
                assertThat(e).hasMessageContaining("only a failed run");
            }
            assertThat(fixture.getClient().run(run).state()).isEqualTo("succeeded");
        });

        CompletableFuture<Void> concurrentRetry = CompletableFuture.runAsync(retryLoop);
        retryLoop.run();
        concurrentRetry.join();

        assertThat(fixture.getClient().run(run).total()).isEqualTo(6 + 18 + 54);
        assertRunCountsConsistent();
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.queryRows("select state, count(*) from ending group by 1 order by 1"))
                        .containsExactly("failed|" + retries, "succeeded|1"));
    }

    @Test
    void cancelInterruptsSlowPlanning() {
        fixture.startScheduler();
        long run = fixture.getClient()
                .start(fixture.writeJob("timeout: 1h\nsteps: [{each: a, sql: select pg_sleep(3000)}]"));
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fixture.countRows(
                        "pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()"))
                .isOne());

        assertThat(fixture.getClient().cancel(run).state()).isEqualTo("cancelled");
    }

    @Test
    void retryRejectsDefinitionReferencingUnstoredRow() {
        String job = "steps: [{each: a, list: [1]}, {each: b, list: [2]}, {each: c, post: \"SITE/${b}\"}]";
        long run = fixture.runJob(job).id();

        fixture.writeJob(job.replace("${b}", "${a}"));

        assertThat(fixture.runCommand("retry", String.valueOf(run)))
                .matches(result -> result.exitCode() == 2)
                .extracting(ChildProcess.Result::stderr)
                .asString()
                .contains("step c now needs the row of step a");
        assertThat(fixture.getClient().run(run).dead()).isOne();
    }
}
