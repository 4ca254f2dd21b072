package dev.fanout.worker.internal.balance;

import dev.fanout.store.cluster.WorkerLoadRepository.WorkerLoad;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/**
 * Decides how many queued tasks a worker reassigns to other workers. Only workers that are about to be idle are
 * targets. Each receives enough tasks for a short interval, and never so many that it would finish later than all
 * workers would under a balanced load.
 */
final class LoadBalancingPolicy {
    /** Approximate latency of reassigning a task. A smaller gain does not justify a reassignment. */
    static final double REASSIGNMENT_LATENCY_SECONDS = 0.1;

    /** Shorter tasks are limited by CPU and the database, so reassigning them only adds overhead. */
    private static final double MIN_TASK_SECONDS = 0.005;

    /** A worker's projected queue after the reassignments planned so far. */
    private static final class ProjectedQueue {
        final WorkerLoad load;
        final double taskSeconds;
        double backlog;

        ProjectedQueue(WorkerLoad load, double defaultTaskSeconds) {
            this.load = load;
            taskSeconds = load.taskSeconds() > 0 ? load.taskSeconds() : defaultTaskSeconds;
            backlog = Math.max(
                    0,
                    load.backlog() - Math.floor(getTasksPerSecond() * load.age().toNanos() / 1e9));
        }

        double getTasksPerSecond() {
            return load.threads() / taskSeconds;
        }

        double getDrainSeconds() {
            return backlog / getTasksPerSecond();
        }

        /**
         * Returns the seconds that the last task would wait for a thread with {@code additionalTaskCount} added to the
         * backlog.
         */
        double getQueueDelaySeconds(int additionalTaskCount) {
            return Math.max(0, backlog + additionalTaskCount - load.threads()) / getTasksPerSecond();
        }

        double getCompletionSeconds() {
            return getQueueDelaySeconds(0) + taskSeconds;
        }

        double getCompletionSecondsWithExtraTask() {
            return Math.max(REASSIGNMENT_LATENCY_SECONDS, getQueueDelaySeconds(1)) + taskSeconds;
        }

        /**
         * Returns true if one more task would start within {@code multiplier} times the larger of
         * {@code idleThreshold} and the task duration.
         */
        boolean isIdleWithin(int multiplier, Duration idleThreshold) {
            return getQueueDelaySeconds(1) <= multiplier * Math.max(idleThreshold.toNanos() / 1e9, taskSeconds);
        }
    }

    private LoadBalancingPolicy() {}

    /**
     * Returns the number of tasks to reassign to each worker in {@code candidateLoads}.
     *
     * @param maxTaskCount the maximum number of tasks that the source worker can reassign
     * @param idleThreshold a worker whose backlog lasts less than this is about to be idle
     */
    static Map<WorkerLoad, Integer> planReassignments(
            WorkerLoad sourceLoad, List<WorkerLoad> candidateLoads, int maxTaskCount, Duration idleThreshold) {
        Map<WorkerLoad, Integer> reassignments = new LinkedHashMap<>();
        if (sourceLoad.taskSeconds() < MIN_TASK_SECONDS) {
            return reassignments;
        }
        ProjectedQueue source = new ProjectedQueue(sourceLoad, 0);
        List<ProjectedQueue> candidates = candidateLoads.stream()
                .map(load -> new ProjectedQueue(load, source.taskSeconds))
                .toList();
        double balancedDrainSeconds = (source.backlog
                        + candidates.stream()
                                .mapToDouble(candidate -> candidate.backlog)
                                .sum())
                / (source.getTasksPerSecond()
                        + candidates.stream()
                                .mapToDouble(ProjectedQueue::getTasksPerSecond)
                                .sum());
        PriorityQueue<ProjectedQueue> targets =
                new PriorityQueue<>(Comparator.comparingDouble(ProjectedQueue::getCompletionSecondsWithExtraTask));
        candidates.stream()
                .filter(candidate ->
                        candidate.isIdleWithin(1, idleThreshold) && finishesSignificantlyEarlier(candidate, source))
                .forEach(targets::add);
        for (int reassignedCount = 0;
                reassignedCount < maxTaskCount
                        && source.getDrainSeconds() > balancedDrainSeconds
                        && !targets.isEmpty(); ) {
            ProjectedQueue target = targets.remove();
            if (target.getDrainSeconds() < balancedDrainSeconds
                    && target.isIdleWithin(2, idleThreshold)
                    && target.getCompletionSecondsWithExtraTask() < source.getCompletionSeconds()) {
                reassignments.merge(target.load, 1, Integer::sum);
                reassignedCount++;
                source.backlog--;
                target.backlog++;
                targets.add(target);
            }
        }
        return reassignments;
    }

    /** Equally loaded workers differ by up to one task duration, because their threads are out of phase. */
    private static boolean finishesSignificantlyEarlier(ProjectedQueue target, ProjectedQueue source) {
        double phaseOffsetSeconds = target.getQueueDelaySeconds(1) > 0 ? target.taskSeconds : 0;
        return target.getCompletionSecondsWithExtraTask() + phaseOffsetSeconds + REASSIGNMENT_LATENCY_SECONDS
                < source.getCompletionSeconds();
    }
}
