package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.fixture.FaultScenario.Protocol;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.testsupport.StubHttpServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Tests workers that are killed, suspended, stopped or added during a run, with both group protocols. */
@Tag("slow")
class WorkerIT {
    @RegisterExtension
    final FaultScenario scenario = FaultScenario.onSharedServers();

    private final FanoutTestExtension fixture = scenario.fixture;

    @ParameterizedTest
    @EnumSource
    void killedWorkerDuplicatesAtMostTwiceItsThreadCount(Protocol protocol) {
        scenario.setGroupProtocol(protocol)
                .defineItemJob(900, 100)
                .startProcesses(3)
                .startRun()
                .awaitSucceededTasks(200);
        scenario.workers.get(0).kill();
        scenario.allowCrashes(1);
    }

    @ParameterizedTest
    @EnumSource
    void killedWorkerDuplicatesAtMost100MillisOfShortTasks(Protocol protocol) {
        scenario.setGroupProtocol(protocol)
                .defineItemJob(15_000, 2)
                .startProcesses(3)
                .startRun()
                .awaitSucceededTasks(6_000);
        scenario.workers.get(0).kill();
        scenario.allowDuplicateRequests(Math.max(
                20, StubHttpServer.findMaxRequestsPerWindow(scenario.getWorkerRequests(0), Duration.ofMillis(100))));
    }

    @ParameterizedTest
    @EnumSource
    void scalingAndRollingRestartDuplicateNoTask(Protocol protocol) {
        scenario.setGroupProtocol(protocol)
                .defineItemJob(4_000, 700)
                .startProcesses(1)
                .startRun()
                .awaitSucceededTasks(10);
        scenario.addWorker(Map.of());
        scenario.addWorker(Map.of());
        fixture.awaitMembers(fixture.jobName, 3);
        scenario.workers.get(0).stop().assertSuccess();
        for (int workerIndex = 1; workerIndex <= 2; workerIndex++) {
            scenario.workers.get(workerIndex).stop().assertSuccess();
            scenario.addWorker(Map.of());
            fixture.awaitMembers(fixture.jobName, 2);
        }
        scenario.awaitSucceededTasks(10).setResponseDelayMillis(0);
    }

    @ParameterizedTest
    @EnumSource
    void workerPausedPastSessionTimeoutStoresNoStaleOutcomeAndRejoins(Protocol protocol) {
        scenario.setGroupProtocol(protocol)
                .defineItemJob(900, 100)
                .startProcesses(2)
                .startRun()
                .awaitSucceededTasks(200);
        scenario.workers.get(0).suspend();
        scenario.getInvariantChecker().awaitRunsFinished();
        List<String> tasks = fixture.queryRows("select t::text from fanout.tasks t order by id");

        scenario.workers.get(0).resume();
        fixture.awaitMembers(fixture.jobName, 2);

        assertThat(fixture.queryRows("select t::text from fanout.tasks t order by id"))
                .isEqualTo(tasks);
        scenario.allowCrashes(1);
    }

    @ParameterizedTest
    @EnumSource
    void taskExceedingMaxPollIntervalCausesNoRebalance(Protocol protocol) {
        scenario.setKafkaConfig("group.protocol=" + protocol, "max.poll.interval.ms=7000");
        scenario.defineItemJob(30, 9_000).startProcesses(2);
        List<TopicAdmin.Member> before = fixture.getTopicAdmin().listMembers(fixture.jobName);
        scenario.startRun();

        FanoutTestExtension.assertContinuously(
                Duration.ofSeconds(10),
                () -> assertThat(fixture.getTopicAdmin().listMembers(fixture.jobName))
                        .isEqualTo(before));
        scenario.setResponseDelayMillis(0);
    }

    @ParameterizedTest
    @EnumSource
    void spareWorkersAreReportedAndPartitionsAddedMidRunAreUsed(Protocol protocol) throws Exception {
        CountDownLatch partitionsAdded = new CountDownLatch(1);
        fixture.httpServer.addRoute(
                "/parent",
                request -> partitionsAdded.await(60, TimeUnit.SECONDS) ? StubHttpServer.Response.ofJson("{}") : null);
        String steps = FaultScenario.buildItemSteps(120, "get: SITE/item/${n}")
                .replace("steps:", "steps:\n  - {each: parent, get: SITE/parent}");
        scenario.setGroupProtocol(protocol)
                .defineJob(120, "partitions: 2\n" + steps)
                .startProcesses(3)
                .startRun();
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.httpServer.getInFlightCount()).isOne());
        assertThat(fixture.runCommand("lag").assertSuccess().stdout()).contains("1 of 3 workers are spare");

        try (Admin admin = KafkaClientFactory.of(fixture.getServers()).createAdmin()) {
            admin.createPartitions(Map.of(fixture.topicName, NewPartitions.increaseTo(6)))
                    .all()
                    .get();
        }
        // The parent task's partition cannot be reassigned while it runs, so the assignment may be uneven.
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(fixture.getTopicAdmin().listMembers(fixture.jobName))
                        .hasSize(3)
                        .noneMatch(member -> member.partitions().isEmpty()));
        FanoutTestExtension.assertContinuously(
                Duration.ofSeconds(1),
                () -> assertThat(scenario.getRun().total()).isOne());
        partitionsAdded.countDown();
        scenario.getInvariantChecker().awaitRunsFinished();

        assertThat(fixture.measureLag().partitions()).hasSize(6).allMatch(partition -> partition.end() >= 20);
        assertThat(fixture.queryRows("select distinct worker from fanout.tasks"))
                .hasSize(3);
        assertThat(fixture.measureLag().healthReason()).isNull();
    }
}
