package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fault.FaultInjector.Fault;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.fixture.FaultScenario.Protocol;
import dev.fanout.fixture.InvariantChecker;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.time.Durations;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs a task tree repeatedly under overlapping random faults. The seed determines the faults, their timing and the
 * group protocol. {@code .ci/chaos} starts this test.
 */
@Tag("chaos")
class ChaosIT {
    private static final long SEED = Long.getLong("chaos.seed", 3);
    private static final long SECONDS = Long.getLong("chaos.seconds", 45);

    @RegisterExtension
    final FaultScenario scenario =
            FaultScenario.onDedicatedCluster(1, FaultInjector.WORKERS + FaultInjector.SCHEDULERS);

    private final FanoutTestExtension fixture = scenario.fixture;
    private final String treeRuns = "fanout.runs where job = '" + fixture.jobName + "'";
    private final TreeWorkload workload = new TreeWorkload();
    private final Map<String, Integer> faultsByKind = new TreeMap<>();

    @Test
    @Timeout(value = 7, unit = TimeUnit.DAYS)
    void randomFaultsCauseNoLossOrDuplicateWritesAndRecoverAutomatically() throws IOException {
        Protocol protocol = SEED % 2 == 1 ? Protocol.CONSUMER : Protocol.CLASSIC;
        System.out.printf("seed %d: %d s of chaos, group protocol %s%n", SEED, SECONDS, protocol);
        fixture.httpServer.addRoute("/node", workload::handleRequest);
        TreeWorkload.createSummaryTable(fixture);
        scenario.installHandler(EventHandler.class);
        QueueWorkload queueWorkload = new QueueWorkload(fixture);
        SyncWorkload syncWorkload = fixture.closeAfterTest(new SyncWorkload(fixture));
        FaultInjector injector =
                new FaultInjector(scenario.setGroupProtocol(protocol).defineJob(0, TreeWorkload.JOB), workload);
        fixture.awaitMembers(fixture.jobName, FaultInjector.WORKERS);
        ChildProcess secondInstallation = startSecondInstallation();

        try (PollingLoop runStarter = PollingLoop.withFixedDelay(Duration.ofMillis(500), "runs", this::ensureActiveRun)
                        .start();
                PollingLoop syncStarter = PollingLoop.withFixedDelay(
                                Duration.ofSeconds(1), "sync", syncWorkload::ensureActiveRuns)
                        .start();
                PollingLoop enqueuer = PollingLoop.withFixedDelay(
                                Duration.ofMillis(500), "events", queueWorkload::enqueueEvents)
                        .start()) {
            injectFaults(injector, new Random(new SplittableRandom(SEED).nextLong()));
        }
        queueWorkload.assertInvariants();
        scenario.getInvariantChecker().awaitRunsFinished();
        syncWorkload.assertInvariants();
        injector.assertProcessesAlive();
        assertThat(secondInstallation.readStderr()).contains("--topic-prefix");
        assertThat(fixture.httpServer.getRequests("/second"))
                .as("requests of the second installation")
                .isEmpty();

        fixture.queryRows("select id from " + treeRuns).stream()
                .flatMap(TreeWorkload::listExpectedPages)
                .forEach(scenario.getExpectedItems()::add);
        printReport(scenario.getInvariantChecker().buildItemReport(scenario.getExpectedItems()));
        assertThat(fixture.queryRows("select * from summary").stream().sorted().toList())
                .as("fan-ins")
                .isEqualTo(fixture.queryRows("select id from " + treeRuns).stream()
                        .flatMap(TreeWorkload::listExpectedSummaries)
                        .sorted()
                        .toList());
        assertThat(fixture.queryRows("select sum(truncated) from " + treeRuns))
                .as("truncated series")
                .containsExactly(String.valueOf(scenario.getExpectedItems().stream()
                        .filter(TreeWorkload::isTruncated)
                        .count()));
        // A failed request whose outcome was lost in a crash is not counted as an attempt.
        long retries = sumRetries(fixture.jobName);
        assertThat(retries).as("failed attempts").isLessThanOrEqualTo(workload.getTransientFailureCount());
        scenario.expectRetries(
                retries + sumRetries(SyncWorkload.JOB) + fixture.countRows("applied_event where number % 10 = 0"));
        scenario.allowMessageLoss();
        scenario.allowDuplicateRequests(workload.getTransientFailureCount());
        scenario.allowCrashes(
                faultsByKind.values().stream().mapToInt(Integer::intValue).sum());
    }

    private long sumRetries(String job) {
        return Long.parseLong(fixture.queryRows("select sum(retries) from fanout.runs where job = '" + job + "'")
                .get(0));
    }

    /**
     * Starts a scheduler and a worker on another database, with a job of the same name. They try to use the topic
     * throughout.
     */
    private ChildProcess startSecondInstallation() {
        fixture.queryRows("create database second");
        fixture.httpServer.addDelayedRoute("/second", 0);
        fixture.writeFile(
                "second/job.yaml",
                "name: %s\nschedule: '* * * * * *'\nsteps: [{each: a, post: %s/second/1}]"
                        .formatted(fixture.jobName, fixture.httpServer.getUrl()));
        return fixture.startProcess(
                        Map.of("FANOUT_DB", fixture.getServers().database().replace("/postgres?", "/second?")),
                        "up",
                        "second",
                        "--port",
                        "0")
                .awaitLog("--topic-prefix");
    }

    /** Starts the next run when the active run is nearly complete. */
    private void ensureActiveRun() {
        if (fixture.countRows(treeRuns + " and state = 'running'") < 2
                && fixture.countRows(treeRuns + " and state = 'running' and succeeded < 1200") == 0) {
            fixture.getClient().start(scenario.getJobFile());
        }
    }

    /** A fault starts every 2 to 8 s and lasts 1 to 12 s, so up to six overlap. */
    private void injectFaults(FaultInjector injector, Random random) {
        Map<String, Long> busyUntil = new HashMap<>();
        Map<String, CompletableFuture<Void>> futuresByTarget = new HashMap<>();
        long startNanos = System.nanoTime();
        for (long millis = 0; millis < SECONDS * 1_000; millis += random.nextLong(2_000, 8_000)) {
            long now = millis;
            Fault fault = injector.chooseFault(random, target -> busyUntil.getOrDefault(target, 0L) <= now);
            Duration duration = Duration.ofMillis(random.nextLong(1_000, 12_000));
            busyUntil.put(fault.target(), now + duration.toMillis());
            Threads.sleep(Duration.ofMillis(now).minusNanos(System.nanoTime() - startNanos));
            System.out.printf(
                    "%6.1f s  %s is %s for %s%n",
                    (double) now / 1_000, fault.target(), fault.kind(), Durations.format(duration));
            faultsByKind.merge(fault.target().replaceFirst("-\\d", "") + " " + fault.kind(), 1, Integer::sum);
            futuresByTarget.put(
                    fault.target(),
                    futuresByTarget
                            .getOrDefault(fault.target(), CompletableFuture.completedFuture(null))
                            .thenRunAsync(
                                    () -> {
                                        fault.inject().run();
                                        Threads.sleep(duration);
                                        fault.recover().run();
                                    },
                                    body -> Threads.start("fault", body)));
        }
        futuresByTarget.values().forEach(CompletableFuture::join);
    }

    private void printReport(InvariantChecker.ItemReport report) {
        System.out.printf(
                "faults: %s%nseed %d: %d faults survived, %d tasks in %d runs, %d reassigned; %d lost, %d stored twice, %d repeated%n",
                faultsByKind,
                SEED,
                faultsByKind.values().stream().mapToInt(Integer::intValue).sum(),
                fixture.countRows("fanout.tasks"),
                fixture.countRows("fanout.runs"),
                fixture.countRows("fanout.task where generation > attempts"),
                report.lost().size(),
                report.storedTwice().size(),
                report.duplicateRequestCount() - workload.getTransientFailureCount());
    }
}
