package dev.fanout.runs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.producer.internal.lag.JobHealth;
import dev.fanout.testsupport.StubHttpServer;
import dev.fanout.worker.Worker;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests replay, lag, and external changes to a job's topic, including those made with Kafka's own tools. */
class KafkaIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private final String topic = fixture.topicName;

    private String runConsumerGroupsTool(String... arguments) {
        List<String> command = new ArrayList<>(ChildProcess.buildJavaCommand(
                "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
                "--bootstrap-server",
                fixture.getServers().kafka(),
                "--command-config",
                fixture.writeKafkaConfig(),
                "--group",
                topic));
        command.addAll(List.of(arguments));
        return fixture.startProcess(command).awaitExit().assertSuccess().stdout();
    }

    private Admin createAdminClient() {
        return fixture.closeAfterTest(
                KafkaClientFactory.of(fixture.getServers()).createAdmin());
    }

    private List<Integer> listItemsFetchedSince(int requestIndex) {
        return fixture.httpServer.getRequests().stream()
                .skip(requestIndex)
                .map(request -> Integer.valueOf(request.getLastPathSegment()))
                .sorted()
                .toList();
    }

    @Test
    void replayRunsEachTaskInRangeOnce() {
        AtomicBoolean failed = new AtomicBoolean();
        fixture.httpServer.addRoute(
                "/item",
                request -> request.getLastPathSegment().equals("2") && !failed.getAndSet(true)
                        ? StubHttpServer.Response.of(503, "")
                        : StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}"));
        String job = "partitions: 2\nbackoff: 10ms\n" + FanoutTestExtension.buildFetchSteps("item", 10);
        RunSummary original = fixture.runJob(job);

        assertThat(fixture.runCommand("replay", fixture.jobName, "--from-offset", "0", "--dry-run")
                        .assertSuccess()
                        .stdout())
                .contains("Would replay 10 tasks");
        assertThat(fixture.countRows("fanout.runs")).isOne();

        fixture.writeJob(job.replace("save:", "fields: {id: .id, run: $run.id}\n    save:")
                + "  - {each: child, post: \"SITE/child\"}\n");
        Instant firstReplayStart = fixture.getReportService().getDatabaseTime();
        fixture.runCommand("replay", fixture.jobName, "--partition", "1", "--from-offset", "1", "--to-offset", "3")
                .assertSuccess();
        assertThat(listItemsFetchedSince(11)).containsExactly(3, 5);
        assertThat(fixture.queryRows("select id, run from item where run is not null order by 1"))
                .containsExactly("3|" + original.id(), "5|" + original.id());

        fixture.runCommand("replay", fixture.jobName, "--since", firstReplayStart.toString())
                .assertSuccess();
        assertThat(listItemsFetchedSince(13)).containsExactly(3, 5);

        assertThat(fixture.runCommand("replay", fixture.jobName, "--since", "1h", "--json")
                        .assertSuccess()
                        .parseJson()
                        .get("total")
                        .asInt())
                .isEqualTo(10);
        assertThat(listItemsFetchedSince(15))
                .isEqualTo(IntStream.rangeClosed(1, 10).boxed().toList());
    }

    /** Runs 10 tasks on one partition, and deletes the records at offsets 0 to 3. */
    private void runJobAndDeleteOldestRecords() throws Exception {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.runJob("partitions: 1\n" + FanoutTestExtension.buildFetchSteps("item", 10));
        createAdminClient()
                .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(4)))
                .all()
                .get();
    }

    @Test
    void replaySkipsDeletedOffsetsWithWarning() throws Exception {
        runJobAndDeleteOldestRecords();

        ChildProcess.Result partial = fixture.runCommand("replay", fixture.jobName, "--from-offset", "2")
                .assertSuccess();

        assertThat(partial.stderr()).contains("offsets 2 to 3 of partition 0 are gone");
        assertThat(listItemsFetchedSince(10)).containsExactly(5, 6, 7, 8, 9, 10);
        assertThat(fixture.countRows("fanout.runs")).isEqualTo(2);
    }

    @Test
    void replayRejectsInvalidArguments() throws Exception {
        runJobAndDeleteOldestRecords();

        fixture.runCommand("replay", fixture.jobName, "--from-offset", "99").assertFailure(2, "holds offsets 4 to 9");
        fixture.runCommand("replay", fixture.jobName, "--since", "yesterday")
                .assertFailure(2, "not a time", "2024-01-31");
        fixture.runCommand("replay", "other", "--from-offset", "0")
                .assertFailure(2, "unknown job other", fixture.jobName);
        assertThat(fixture.countRows("fanout.runs")).isOne();
    }

    @Test
    void offsetResetOnInactiveGroupReplaysFinishedTasks() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.startScheduler();
        Path job = fixture.writeJob("partitions: 2\n" + FanoutTestExtension.buildFetchSteps("item", 10));
        try (Worker worker = fixture.startWorker()) {
            fixture.runJob(job);
        }
        fixture.getClient()
                .start(fixture.writeJob("partitions: 2\n"
                        + FanoutTestExtension.buildFetchSteps("item", 22).replace("from: 1", "from: 21")));
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.measureLag().total().lag()).isEqualTo(2));

        runConsumerGroupsTool("--reset-offsets", "--topic", topic, "--to-offset", "3", "--execute");
        try (Worker worker = fixture.startWorker()) {
            FanoutTestExtension.waitUntilAsserted(
                    () -> assertThat(fixture.queryRows("select total, state from fanout.runs where cause = 'replay'"))
                            .containsExactly("4|succeeded"));
        }
        fixture.startWorker();

        fixture.awaitMembers(fixture.jobName, 1);
        FanoutTestExtension.assertContinuously(
                Duration.ofSeconds(1),
                () -> assertThat(fixture.countRows("fanout.offset_reset")).isZero());
        assertThat(listItemsFetchedSince(10)).containsExactly(7, 8, 9, 10, 21, 22);
    }

    @Test
    void lagWithoutWorkersMatchesConsumerGroupsTool() {
        Semaphore responsePermits = new Semaphore(0, true);
        fixture.httpServer.addRoute("/item", request -> {
            responsePermits.acquire();
            return request.getLastPathSegment().equals("1")
                    ? StubHttpServer.Response.of(503, "")
                    : StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}");
        });
        fixture.startScheduler();
        Path job = fixture.writeJob("partitions: 3\nbackoff: 1h\n" + FanoutTestExtension.buildFetchSteps("item", 300));
        ChildProcess worker = fixture.startWorkerProcess(job);
        long run = fixture.getClient().start(job);
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.countRows("fanout.progress_sample")).isPositive());
        responsePermits.release(100);
        FanoutTestExtension.waitUntilAsserted(() -> assertThat(fixture.measureLag())
                .matches(lag -> lag.total().pending() == 201
                        && lag.total().rate() > 0
                        && lag.workers().get(0).metrics().rate() > 0));
        assertThat(fixture.measureLag().health()).isEqualTo(JobHealth.DRAINING);

        worker.kill();
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.measureLag().health()).isEqualTo(JobHealth.NO_WORKERS));

        JsonNode lag =
                fixture.runCommand("lag", "--json").assertSuccess().parseJson().get(0);
        assertThat(List.of(
                        lag.get("pending").asLong(), lag.get("retries_not_due").asLong()))
                .containsExactly(fixture.getClient().run(run).pending(), 1L);
        assertThat(lag.get("oldest_seconds").asDouble()).isGreaterThan(5);
        List<String> kafkaToolRows = runConsumerGroupsTool("--describe")
                .lines()
                .filter(line -> line.startsWith(topic))
                .map(line -> String.join(" ", List.of(line.split("\\s+", -1)).subList(2, 6)))
                .toList();
        assertThat(lag.get("partitions")
                        .valueStream()
                        .map(it -> it.get("partition") + " " + it.get("committed") + " " + it.get("end") + " "
                                + it.get("lag")))
                .containsExactlyInAnyOrderElementsOf(kafkaToolRows);
    }
}
