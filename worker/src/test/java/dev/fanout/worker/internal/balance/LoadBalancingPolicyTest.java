package dev.fanout.worker.internal.balance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.store.cluster.WorkerLoadRepository.WorkerLoad;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class LoadBalancingPolicyTest {
    private static final Duration IDLE_THRESHOLD = Duration.ofSeconds(1);

    private static WorkerLoad createLoad(int worker, long backlog, double taskSeconds) {
        return new WorkerLoad("w" + worker, worker, backlog, 10, taskSeconds, Duration.ZERO);
    }

    private static List<WorkerLoad> excludeLoad(List<WorkerLoad> workerLoads, WorkerLoad source) {
        return workerLoads.stream().filter(load -> !load.equals(source)).toList();
    }

    @Test
    void idleWorkerReceivesBoundedPartOfBacklog() {
        WorkerLoad idle = createLoad(1, 0, 0.025);
        assertThat(LoadBalancingPolicy.planReassignments(
                                createLoad(0, 5_000, 0.075), List.of(idle), 2_000, IDLE_THRESHOLD)
                        .get(idle))
                .isBetween(400, 820);
    }

    @Property(seed = "17")
    void balancedWorkersReassignNoTasks(
            @ForAll @IntRange(max = 50_000) int backlog,
            @ForAll @IntRange(min = 1, max = 10_000) int millis,
            @ForAll @IntRange(max = 9) int phaseOffset) {
        WorkerLoad source = createLoad(0, 10 + backlog + phaseOffset, millis / 1000.0);
        assertThat(LoadBalancingPolicy.planReassignments(
                        source, List.of(createLoad(1, 10 + backlog, millis / 1000.0)), backlog, IDLE_THRESHOLD))
                .isEmpty();
    }

    /** The reassignments planned for {@code source}, which may reassign at most {@code maxTaskCount} tasks. */
    private record Plan(WorkerLoad source, int maxTaskCount, Map<WorkerLoad, Integer> reassignments) {
        int countReassignedTasks() {
            return reassignments.values().stream().mapToInt(Integer::intValue).sum();
        }
    }

    private static Plan planForRandomLoads(Random random) {
        List<WorkerLoad> workerLoads = IntStream.range(0, 2 + random.nextInt(5))
                .mapToObj(worker -> createLoad(
                        worker, random.nextInt(1 << random.nextInt(1, 13)), 0.002 * (1 << random.nextInt(12))))
                .toList();
        WorkerLoad source = workerLoads.get(0);
        int maxTaskCount = (int) Math.max(0, source.backlog() - source.threads());
        return new Plan(
                source,
                maxTaskCount,
                LoadBalancingPolicy.planReassignments(
                        source, excludeLoad(workerLoads, source), maxTaskCount, IDLE_THRESHOLD));
    }

    private static WorkerLoad addTasks(WorkerLoad load, int taskCount) {
        return createLoad(load.partition(), load.backlog() + taskCount, load.taskSeconds());
    }

    @Property(seed = "18", tries = 2_000)
    void reassignmentNeverExceedsMaxTaskCount(@ForAll Random random) {
        Plan plan = planForRandomLoads(random);

        assertThat(plan.countReassignedTasks()).isLessThanOrEqualTo(plan.maxTaskCount());
    }

    @Property(seed = "18", tries = 2_000)
    void reassignmentNeverDelaysCompletion(@ForAll Random random) {
        Plan plan = planForRandomLoads(random);

        plan.reassignments()
                .forEach((target, taskCount) -> assertThat(getCompletionSeconds(addTasks(target, taskCount)))
                        .isLessThan(getCompletionSeconds(plan.source())));
    }

    @Property(seed = "18", tries = 2_000)
    void reassignmentNeverTriggersReverseReassignment(@ForAll Random random) {
        Plan plan = planForRandomLoads(random);
        WorkerLoad updatedSource = addTasks(plan.source(), -plan.countReassignedTasks());

        plan.reassignments()
                .forEach((target, taskCount) -> assertThat(LoadBalancingPolicy.planReassignments(
                                addTasks(target, taskCount), List.of(updatedSource), taskCount, IDLE_THRESHOLD))
                        .isEmpty());
    }

    private static double getCompletionSeconds(WorkerLoad load) {
        return load.taskSeconds() * Math.max(1, (double) load.backlog() / load.threads());
    }
}
