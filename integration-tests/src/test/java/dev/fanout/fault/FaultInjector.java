package dev.fanout.fault;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.embedded.KafkaNode;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.DedicatedTestCluster;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.fixture.FaultInjectingProxy;
import dev.fanout.fixture.FaultScenario;
import dev.fanout.internal.kafka.KafkaClientFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;

/** The faults that the chaos test can inject. Each target has at most one active fault. */
final class FaultInjector {
    static final int WORKERS = 4;
    static final int SCHEDULERS = 2;

    record Fault(String target, String kind, Runnable inject, Runnable recover) {}

    /** A restartable worker or scheduler: its dedicated network route and its current process. */
    private static final class ProcessSlot {
        final String name;
        final DedicatedTestCluster.Route route;
        final Function<Map<String, String>, ChildProcess> launcher;
        volatile ChildProcess process;

        ProcessSlot(
                String name, DedicatedTestCluster.Route route, Function<Map<String, String>, ChildProcess> launcher) {
            this.name = name;
            this.route = route;
            this.launcher = launcher;
            start();
        }

        void start() {
            Map<String, String> environment = new HashMap<>(route.environment());
            environment.put("WHO", name);
            process = launcher.apply(environment);
        }

        /** Asserts that the process is alive, because an unexpected exit would require manual recovery. */
        ChildProcess requireLiveProcess() {
            assertThat(process.isAlive())
                    .as("%s, with stderr:%n%s", name, process.readStderr())
                    .isTrue();
            return process;
        }
    }

    private final List<ProcessSlot> slots = new ArrayList<>();
    private final List<Fault> availableFaults = new ArrayList<>();

    /** Starts the cluster. */
    FaultInjector(FaultScenario scenario, TreeWorkload workload) {
        DedicatedTestCluster cluster = scenario.getCluster();
        for (int i = 0; i < WORKERS + SCHEDULERS; i++) {
            boolean isWorker = i < WORKERS;
            ProcessSlot slot = new ProcessSlot(
                    (isWorker ? "worker-" : "scheduler-") + i,
                    cluster.routes.get(i),
                    isWorker ? scenario::addWorker : scenario::addScheduler);
            slots.add(slot);
            addProcessFaults(slot);
            if (isWorker) {
                availableFaults.add(new Fault(
                        slot.name, "stopped", () -> slot.requireLiveProcess().stop(), slot::start));
                availableFaults.add(new Fault(
                        slot.name,
                        "slowed",
                        () -> workload.setSlow(slot.name, true),
                        () -> workload.setSlow(slot.name, false)));
            }
        }
        KafkaNode broker = cluster.brokers.get(0);
        availableFaults.add(new Fault("kafka", "killed", broker::kill, () -> {
            broker.start();
            broker.awaitReady();
        }));
        availableFaults.add(new Fault("kafka", "suspended", broker::suspend, broker::resume));
        availableFaults.add(new Fault("kafka", "missing the topic", () -> deleteTopic(scenario.fixture), () -> {}));
        availableFaults.add(new Fault("postgres", "killed", cluster.postgres::kill, cluster.postgres::start));
        availableFaults.add(new Fault("postgres", "suspended", cluster.postgres::suspend, cluster.postgres::resume));
        availableFaults.add(new Fault(
                "postgres",
                "read-only",
                () -> scenario.fixture.setDatabaseReadOnly(true),
                () -> scenario.fixture.setDatabaseReadOnly(false)));
    }

    private void addProcessFaults(ProcessSlot slot) {
        FaultInjectingProxy kafka = slot.route.kafka();
        FaultInjectingProxy postgres = slot.route.postgres();
        availableFaults.addAll(List.of(
                new Fault(slot.name, "killed", () -> slot.requireLiveProcess().kill(), slot::start),
                new Fault(
                        slot.name, "suspended", () -> slot.requireLiveProcess().suspend(), () -> slot.process.resume()),
                new Fault(slot.name, "disconnected from Kafka", kafka::stallTraffic, kafka::restoreTraffic),
                new Fault(
                        slot.name,
                        "disconnected from PostgreSQL",
                        postgres::resetConnections,
                        postgres::restoreTraffic),
                new Fault(
                        slot.name,
                        "losing commit responses",
                        () -> postgres.dropCommitResponses(5),
                        () -> postgres.dropCommitResponses(0))));
    }

    private static void deleteTopic(FanoutTestExtension fixture) {
        try (Admin admin = KafkaClientFactory.of(fixture.getServers()).createAdmin()) {
            FanoutTestExtension.waitUntilAsserted(() -> assertThat(
                            admin.deleteTopics(List.of(fixture.topicName)).all())
                    .succeedsWithin(Duration.ofSeconds(10)));
        }
    }

    /** Chooses uniformly among the targets that satisfy {@code isFree}, then among that target's faults. */
    Fault chooseFault(Random random, Predicate<String> isFree) {
        List<String> targets = availableFaults.stream()
                .map(Fault::target)
                .distinct()
                .filter(isFree)
                .toList();
        String target = targets.get(random.nextInt(targets.size()));
        List<Fault> faults = availableFaults.stream()
                .filter(fault -> fault.target().equals(target))
                .toList();
        return faults.get(random.nextInt(faults.size()));
    }

    void assertProcessesAlive() {
        slots.forEach(ProcessSlot::requireLiveProcess);
    }
}
