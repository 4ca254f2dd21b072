package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.Handler;
import dev.fanout.api.RunOptions;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.producer.Scheduler;
import dev.fanout.worker.Worker;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests Fanout as a library embedded in an application. */
class LibraryIT {
    record Order(long id, String customer) {}

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private String defineInvoiceJob() {
        return fixture.getClient().define("""
                name: %s
                partitions: 2
                steps:
                  - {each: order, list: []}
                  - {each: invoice, java: invoice, save: {table: invoice, key: id, columns: {id: bigint, customer: text}}}
                on_success: [{each: hook, sql: select 1}]
                """.formatted(fixture.jobName));
    }

    @Test
    void runStartOnAutoCommitConnectionIsRejected() throws SQLException {
        String job = defineInvoiceJob();
        Connection connection = fixture.openConnection();

        assertThatThrownBy(() -> fixture.getClient().start(connection, job, List.of()))
                .hasMessageContaining("inside a transaction");
        assertThat(fixture.countRows("fanout.runs")).isZero();
    }

    @Test
    void runStartIsAtomicWithApplicationTransaction() throws SQLException {
        fixture.startWorker(
                FanoutTestExtension.createHandler("invoice", task -> List.of(task.row("order", Order.class))));
        fixture.startScheduler();
        String job = defineInvoiceJob();
        Connection connection = fixture.openConnection();
        connection.setAutoCommit(false);

        fixture.getClient().start(connection, job, List.of(new Order(0, "rolled back")));
        connection.rollback();
        Iterable<Order> orders = LongStream.rangeClosed(1, 30_000)
                .mapToObj(id -> new Order(id, "顾客 " + id))
                .toList();
        long run = fixture.getClient().start(connection, job, orders);
        FanoutTestExtension.assertContinuously(
                Duration.ofMillis(300),
                () -> assertThat(fixture.countRows("fanout.runs") + fixture.countRows("fanout.tasks"))
                        .isZero());
        connection.commit();

        assertThat(fixture.awaitRun(run).succeeded())
                .isEqualTo(30_000)
                .isEqualTo(fixture.countRows("invoice where customer = '顾客 ' || id"));
        assertThat(fixture.queryRows("select cause from fanout.runs"))
                .as("an application run triggers no hooks")
                .containsExactly("application");
        assertThat(fixture.getRuntime()
                        .createRunLauncher()
                        .previewRunVariable(fixture.getReportService().getDefinition(job), RunOptions.create())
                        .previous())
                .isNull();
    }

    @Test
    void awaitTimeoutLeavesRunActive() {
        long run = fixture.getClient().start(defineInvoiceJob(), List.of(new Order(1, "a")));

        assertThatThrownBy(() -> fixture.getClient().await(run, Duration.ofMillis(100)))
                .isInstanceOf(TimeoutException.class);

        assertThat(fixture.getClient().run(run).hasEnded()).isFalse();
    }

    /** New threads inherit their thread group, which tells them from those of concurrent tests. */
    @Test
    void closedServicesLeakNoThreads() {
        ThreadGroup group = new ThreadGroup("services");
        CountDownLatch handlerCalled = new CountDownLatch(1);
        Handler handler = FanoutTestExtension.createHandler("count", task -> {
            handlerCalled.countDown();
            return List.of();
        });

        CompletableFuture.runAsync(
                        () -> {
                            try (Worker worker = Worker.builder(fixture.getServers())
                                            .handler(handler)
                                            .start();
                                    Scheduler scheduler = Scheduler.builder(fixture.getServers())
                                            .job("name: " + fixture.jobName
                                                    + "\nschedule: \"* * * * * *\"\nsteps: [{each: call, java: count}]")
                                            .start()) {
                                FanoutTestExtension.waitUntilAsserted(() ->
                                        assertThat(handlerCalled.getCount()).isZero());
                                assertThat(listServiceThreads(group))
                                        .contains("fanout-task-1", "fanout-relay")
                                        .anyMatch(name -> name.startsWith("kafka-"));
                            }
                        },
                        body -> new Thread(group, body, "application").start())
                .join();

        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(listServiceThreads(group)).isEmpty());
    }

    private static List<String> listServiceThreads(ThreadGroup group) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> group.equals(thread.getThreadGroup()))
                .map(Thread::getName)
                .filter(name -> name.matches("(?i).*(fanout|kafka|consumer).*"))
                .toList();
    }

    @Test
    void workerWithBlockedThreadsStopsWithFailure() {
        Semaphore blocker = new Semaphore(0);
        fixture.closeAfterTest(() -> blocker.release(100));
        Worker worker = fixture.startWorker(FanoutTestExtension.createHandler("stuck", task -> {
            blocker.acquireUninterruptibly();
            return List.of();
        }));

        RunSummary run = fixture.runJob(
                "attempts: 1\ntimeout: 100ms\nsteps: [{each: n, range: {from: 1, to: 5}}, {each: a, java: stuck}]");

        assertThat(fixture.listDeadTaskErrors(run)).hasSize(5).containsOnly("timed out after 100ms");
        assertThat(worker.failure())
                .succeedsWithin(FanoutTestExtension.TIMEOUT)
                .asString()
                .contains("5 of 10 threads are blocked");
        FanoutTestExtension.waitUntilAsserted(() ->
                assertThat(fixture.getTopicAdmin().listMembers(fixture.jobName)).isEmpty());
    }

    @Test
    void failedApplicationRunCountsAsLastRunFailed() {
        String job = fixture.getClient()
                .define("name: " + fixture.jobName + "\nsteps: [{each: row, list: []}, {each: n, list: '[tonumber]'}]");

        fixture.awaitRun(fixture.getClient().start(job, List.of("not a number")));

        assertThat(fixture.getReportService().getRunHealth(job).hasLastRunFailed())
                .isTrue();
    }
}
