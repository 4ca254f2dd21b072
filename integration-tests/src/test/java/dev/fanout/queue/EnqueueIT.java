package dev.fanout.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.BadInputException;
import dev.fanout.api.EnqueueOptions;
import dev.fanout.api.Job;
import dev.fanout.api.TaskDetails;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.InvariantChecker;
import dev.fanout.producer.Client;
import dev.fanout.producer.internal.lag.JobHealth;
import dev.fanout.producer.internal.lag.JobLag;
import dev.fanout.store.cluster.StallCause;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnqueueIT {
    private static final EnqueueOptions TOMORROW = EnqueueOptions.create().withDelay(Duration.ofDays(1));

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final String job = fixture.jobName;
    private final List<Integer> handled = new CopyOnWriteArrayList<>();
    private Client client;

    private void startQueue() {
        client = fixture.startJob(Job.queue(job, Integer.class).handler((number, task) -> handled.add(number)));
    }

    private void defineQueue() {
        client = fixture.getClient();
        client.define(
                Job.queue(job, Integer.class).handler((number, task) -> {}).build());
    }

    private Connection beginTransaction() throws SQLException {
        Connection connection = fixture.openConnection();
        connection.setAutoCommit(false);
        connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE);
        return connection;
    }

    @Test
    void batchReturnsIdsInOrderAndRejectsAllForOneBadTask() {
        Client client = fixture.getClient();
        client.define("{name: " + fixture.jobName + ", steps: [{each: n, queue: true}, {each: call, java: call}]}");

        List<Long> ids = client.enqueueAll(
                fixture.jobName,
                List.of(30, 10, 20),
                hours -> EnqueueOptions.create().withDelay(Duration.ofHours(hours)));

        assertThat(
                        fixture.queryRows(
                                "select id, payload, round(extract(epoch from run_at - now()) / 3600) from fanout.inbox order by id"))
                .containsExactly(ids.get(0) + "|30|30", ids.get(1) + "|10|10", ids.get(2) + "|20|20");
        assertThatThrownBy(() -> client.enqueueAll(fixture.jobName, List.of("a", "站".repeat(400_000))))
                .hasMessageContaining("the limit is 1 MiB");
        assertThatThrownBy(() -> client.enqueueAll("absent", List.of(1, 2))).hasMessageContaining("unknown job absent");
        assertThat(fixture.countRows("fanout.inbox")).isEqualTo(3);
    }

    @Test
    void eachInterfaceAddsOneTaskForEachPayload() {
        startQueue();

        List<Long> ids = new ArrayList<>(List.of(
                client.enqueue(job, 1),
                client.enqueueAsync(job, 2).join(),
                Long.valueOf(fixture.queryRows("select fanout.enqueue('" + job + "', '3', priority => 'high')")
                        .get(0))));
        ids.addAll(client.enqueueAll(job, List.of(4, 5)));
        fixture.testKit.awaitIdle();

        assertThat(handled).containsExactlyInAnyOrder(1, 2, 3, 4, 5);
        assertThat(ids)
                .map(id -> client.getTask(id).input().path("payload").asInt())
                .containsExactly(1, 2, 3, 4, 5);
        assertThat(fixture.measureLag().health()).isEqualTo(JobHealth.IDLE);
        assertThat(fixture.queryRows(InvariantChecker.INCONSISTENT_RUNS_QUERY)).isEmpty();
    }

    @Test
    void openTransactionsDelayNothingAndOnlyCommittedTasksRun() throws SQLException {
        startQueue();
        Connection committed = beginTransaction();
        Connection rolledBack = beginTransaction();
        client.enqueue(committed, job, 1, EnqueueOptions.create().withKey("a"));
        client.enqueue(rolledBack, job, 2, EnqueueOptions.create().withKey("b"));
        CompletableFuture<Long> sameKey =
                client.enqueueAsync(job, 4, EnqueueOptions.create().withKey("b"));

        client.enqueue(job, 3);
        fixture.testKit.awaitIdle();
        assertThat(handled).containsExactly(3);
        committed.commit();
        rolledBack.rollback();
        fixture.awaitTaskState(sameKey.join(), "succeeded");
        fixture.testKit.awaitIdle();

        assertThat(handled).containsExactlyInAnyOrder(1, 3, 4);
    }

    @Test
    void scheduledTaskIsNoLagAndRunsWhenDue() {
        startQueue();

        long id = client.enqueue(job, 1, TOMORROW);

        assertThat(client.listScheduledTasks(job, 5)).map(TaskDetails::id).containsExactly(id);
        assertThat(fixture.measureLag())
                .extracting(JobLag::scheduled, lag -> lag.total().pending(), JobLag::health)
                .containsExactly(1L, 0L, JobHealth.IDLE);
        assertThat(fixture.countRows("fanout.runs")).isZero();
        fixture.awaitTaskState(
                client.enqueue(job, 2, EnqueueOptions.create().withDelay(Duration.ofMillis(300))), "succeeded");
        assertThat(handled).containsExactly(2);
    }

    @Test
    void cancellationTakesEffectOnlyIfItsTransactionCommits() throws SQLException {
        startQueue();
        long cancelled = client.enqueue(job, 1, TOMORROW.withKey("a"));
        long kept = client.enqueue(job, 2, TOMORROW);
        Connection connection = beginTransaction();

        client.cancelTask(connection, kept);
        connection.rollback();
        assertThat(client.cancelTask(connection, job, "a")).isTrue();
        client.cancelTask(connection, client.enqueue(connection, job, 3));
        connection.commit();
        fixture.testKit.makeScheduledTasksDue();
        fixture.testKit.awaitIdle();

        assertThat(handled).containsExactly(2);
        assertThat(client.getTask(cancelled).state()).isEqualTo("cancelled");
    }

    @Test
    void keyIsUniqueUntilItsRunIsDeleted() {
        startQueue();
        EnqueueOptions options = EnqueueOptions.create().withKey("a");
        long id = client.enqueue(job, 1, options);
        long runId = fixture.awaitTaskState(id, "succeeded").runId();
        assertThat(client.enqueue(job, 2, options)).isEqualTo(id);

        fixture.queryRows("update fanout.run set started_at = started_at - interval '1h'");
        assertThat(fixture.awaitRun(runId).hasSucceeded()).isTrue();
        assertThat(fixture.getRuntime().createLifecycleService().deleteExpiredRun(job, Duration.ZERO))
                .isTrue();
        fixture.awaitTaskState(client.enqueue(job, 3, options), "succeeded");

        assertThat(handled).containsExactly(1, 3);
    }

    @Test
    void replayRunsEnqueuedTasksAgain() {
        startQueue();
        client.enqueueAll(job, List.of(1, 2));
        fixture.testKit.awaitIdle();

        fixture.awaitRun(
                client.replay(job, Instant.EPOCH, Instant.now().plusSeconds(60)).orElseThrow());

        assertThat(handled).containsExactlyInAnyOrder(1, 1, 2, 2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                'absent', '1'                                    | unknown job absent
                'batch', '1'                                     | has no queue step
                JOB, null                                        | the payload is null
                JOB, to_jsonb(repeat('x', 1048576))              | the limit is 1 MiB
                JOB, concat(repeat('[', 102), repeat(']', 102))::jsonb | 100 levels of nesting
                JOB, '1e1001'                                    | 1,000 digits
                JOB, '1', key => ''                              | 1 to 255 characters
                JOB, '1', run_at => 'infinity'                   | within 100 years
                JOB, '1', priority => 'top'                      | normal or high
                JOB, '1', context => '{"a": 1}'                  | an object of strings
                """)
    void invalidCallIsRejected(String arguments, String expectedError) {
        defineQueue();
        client.define("name: batch\nsteps: [{each: a, list: []}]");

        assertThatThrownBy(() ->
                        fixture.queryRows("select fanout.enqueue(" + arguments.replace("JOB", "'" + job + "'") + ")"))
                .hasMessageContaining(expectedError);
        assertThat(fixture.countRows("fanout.inbox")).isZero();
    }

    @Test
    void rejectedTaskFailsOnlyItsOwnCall() {
        defineQueue();

        List<CompletableFuture<Long>> results = IntStream.range(0, 200)
                .mapToObj(index -> client.enqueueAsync(index == 100 ? "absent" : job, index))
                .toList();

        assertThatThrownBy(results.get(100)::join).hasCauseInstanceOf(BadInputException.class);
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.inbox")).isEqualTo(199));
    }

    @Test
    void rejectedPayloadFailsWholeList() {
        defineQueue();

        assertThatThrownBy(() -> client.enqueueAll(
                        job,
                        IntStream.range(0, 1_500)
                                .mapToObj(index -> "x".repeat(index == 1_400 ? 2 << 20 : 1))
                                .toList()))
                .isInstanceOf(BadInputException.class);

        assertThat(fixture.countRows("fanout.inbox")).isZero();
    }

    @Test
    void dueTaskWithoutSchedulerIsStall() {
        defineQueue();
        client.enqueue(job, 1);

        fixture.queryRows("update fanout.inbox set enqueued_at = now() - interval '31s'");

        assertThat(fixture.measureLag())
                .extracting(JobLag::stallCause, lag -> lag.total().pending())
                .containsExactly(StallCause.SCHEDULER, 1L);
    }

    @Test
    void deletingJobDeletesItsScheduledTasks() {
        defineQueue();
        client.enqueue(job, 1, TOMORROW.withKey("a"));

        fixture.getRuntime().createAdminService(notice -> {}).deleteJob(job);

        assertThat(fixture.countRows("fanout.inbox") + fixture.countRows("fanout.task_key"))
                .isZero();
    }
}
