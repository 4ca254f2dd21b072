package dev.fanout.bench.workload;

import dev.fanout.cli.output.Terminal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs workloads on one system, which it starts, warms up, and restarts after a crash. */
public final class BenchmarkRunner implements AutoCloseable {
    private static final Duration ZERO_DURATION_TASK_WARM_UP = Duration.ofSeconds(30);
    private static final int MAX_WARM_UP_TASKS = 800_000;
    private static final Duration WARM_UP = Duration.ofSeconds(7);

    /** New processes have started and are idle after this time. */
    private static final Duration STARTUP_DELAY = Duration.ofSeconds(15);

    /** The result of one iteration of a workload. */
    public record IterationResult(double seconds, int duplicateCount) {}

    private final BenchmarkEnvironment environment;
    private final SystemUnderTest.Name systemName;
    private @Nullable SystemUnderTest systemUnderTest;
    private List<Workload> completedWarmUps = List.of();

    public BenchmarkRunner(BenchmarkEnvironment environment, SystemUnderTest.Name systemName) {
        this.environment = environment;
        this.systemName = systemName;
    }

    public IterationResult run(Workload workload) throws Exception {
        if (systemUnderTest == null
                || workload.isFresh()
                || !systemUnderTest.isConfiguredFor(workload)
                || !systemUnderTest.getWorkers().stream().allMatch(Process::isAlive)) {
            close();
            systemUnderTest = systemName.start(environment, workload);
        }
        if (workload.isFresh()) {
            Thread.sleep(STARTUP_DELAY.toMillis());
        } else if (systemUnderTest.needsWarmUp() && !workload.listWarmUps().equals(completedWarmUps)) {
            warmUp(environment, systemUnderTest, workload);
            completedWarmUps = workload.listWarmUps();
        }
        IterationResult result = measureIteration(environment, systemUnderTest, workload);
        Terminal.printStderr("%s on %s: %.2f s".formatted(workload.name(), systemName, result.seconds()));
        return result;
    }

    /** JIT compilation is slow when JVMs share cores, so the warm-up limits scale with the worker count. */
    public static void warmUp(BenchmarkEnvironment environment, SystemUnderTest systemUnderTest, Workload workload)
            throws Exception {
        Duration durationPerWorker = workload.taskMillis() == 0 ? ZERO_DURATION_TASK_WARM_UP : WARM_UP;
        for (Workload warmUpWorkload : workload.listWarmUps()) {
            Instant end = environment.getDatabaseTime().plus(durationPerWorker.multipliedBy(workload.workerCount()));
            for (int taskCount = 0;
                    taskCount < MAX_WARM_UP_TASKS * workload.workerCount()
                            && environment.getDatabaseTime().isBefore(end);
                    taskCount += warmUpWorkload.taskCount()) {
                measureIteration(environment, systemUnderTest, warmUpWorkload);
            }
        }
    }

    /** Runs a workload against an empty table, timed from before task submission to the last stored row. */
    public static IterationResult measureIteration(
            BenchmarkEnvironment environment, SystemUnderTest systemUnderTest, Workload workload) throws Exception {
        environment.executeQuery("truncate page");
        environment.getWorkloadState().setWorkload(workload);
        systemUnderTest.prepareWorkload(workload);
        Instant start = environment.getDatabaseTime();
        if (workload.variant() == Workload.Variant.CRASH) {
            CompletableFuture.delayedExecutor(Workload.CRASH_DELAY.toMillis(), TimeUnit.MILLISECONDS)
                    .execute(systemUnderTest.getWorkers().get(0)::destroyForcibly);
        }
        systemUnderTest.submitTasks(workload);
        Instant deadline = start.plusSeconds(600 + 12 * (long) workload.computeLowerBoundSeconds());
        while (!systemUnderTest.mayBeComplete()
                || environment.queryNumber("select count(*) from page") < workload.taskCount()) {
            if (environment.getDatabaseTime().isAfter(deadline)) {
                throw new IllegalStateException("workload " + workload.name() + " timed out");
            }
            Thread.sleep(500);
        }
        return new IterationResult(
                environment.queryNumber("select extract(epoch from max(stored_at) - '" + start + "') from page"),
                environment.getWorkloadState().countDuplicateExecutions(workload));
    }

    @Override
    public void close() {
        Optional.ofNullable(systemUnderTest).ifPresent(SystemUnderTest::close);
        systemUnderTest = null;
        completedWarmUps = List.of();
    }
}
