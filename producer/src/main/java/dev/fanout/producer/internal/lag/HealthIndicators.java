package dev.fanout.producer.internal.lag;

import dev.fanout.store.cluster.Restriction;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.outbox.ChangeFeedRepository;
import dev.fanout.store.report.BacklogQueries;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The inputs of a health evaluation.
 *
 * @param oldestUnpublishedAge how long the oldest task whose message is not published has been due
 * @param oldestIntakeAge how long an enqueued task or a changed key has waited for a scheduler
 * @param members the workers in the job's consumer group
 * @param workers the reports of the workers that have a recent heartbeat
 * @param requiredHandlers the handlers of the job's current definition
 * @param earlierPendingCount the pending tasks in a sample that is 10 to 60 s old
 * @param serverStall a condition of the database or the topic that stops all work
 */
record HealthIndicators(
        BacklogQueries.JobActivity activity,
        JobLag.Metrics backlog,
        Duration oldestUnpublishedAge,
        Duration oldestIntakeAge,
        List<JobLag.WorkerLag> members,
        int partitionCount,
        List<WorkerRepository.JobReport> workers,
        List<String> requiredHandlers,
        Optional<Long> earlierPendingCount,
        Optional<Stall> serverStall,
        List<Restriction> restrictions,
        Optional<ChangeFeedRepository.Backlog> feedBacklog) {}
