package dev.fanout.worker.internal.balance;

import dev.fanout.internal.concurrent.DeduplicatingErrorLogger;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.WorkerLoadRepository;
import dev.fanout.store.cluster.WorkerLoadRepository.WorkerLoad;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.dispatch.JobQueue;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes this worker's backlog for a job, and reassigns tasks to workers that are about to be idle, as
 * {@link LoadBalancingPolicy} decides. Only the consumer thread calls it.
 */
public final class LoadBalancer {
    private static final Logger log = LoggerFactory.getLogger(LoadBalancer.class);
    private static final Duration MIN_INTERVAL = Duration.ofMillis(150);

    /** The interval grows with the worker count, limiting the store to 100 load exchanges per second per job. */
    private static final Duration INTERVAL_PER_WORKER = Duration.ofMillis(10);

    /** New task messages reach all workers within this delay. Earlier load reports do not include them. */
    private static final Duration PROPAGATION_DELAY = Duration.ofMillis(500);

    private final String job;
    private final String workerName;
    private final Database database;
    private final Dispatcher dispatcher;
    private final JobQueue jobQueue;
    private final Consumer<byte[], byte[]> consumer;
    private final NanoClock clock;
    private final DeduplicatingErrorLogger errorLogger;
    private Duration interval = MIN_INTERVAL;
    private long lastExchangeNanos;
    private long lastEmptyNanos;
    private long reportedReassignmentCount;

    public LoadBalancer(
            String job,
            String workerName,
            Database database,
            Dispatcher dispatcher,
            JobQueue jobQueue,
            Consumer<byte[], byte[]> consumer,
            NanoClock clock) {
        this.job = job;
        this.workerName = workerName;
        this.database = database;
        this.dispatcher = dispatcher;
        this.jobQueue = jobQueue;
        this.consumer = consumer;
        this.clock = clock;
        this.errorLogger = new DeduplicatingErrorLogger(log, "load balancing for " + job);
        this.lastExchangeNanos = clock.getNanos();
        this.lastEmptyNanos = lastExchangeNanos;
    }

    public void balanceIfDue() {
        long now = clock.getNanos();
        if (now - lastExchangeNanos < interval.toNanos()) {
            return;
        }
        lastExchangeNanos = now;
        JobQueue.Load queueLoad = jobQueue.measureLoad();
        if (queueLoad.bufferedCount() == 0) {
            lastEmptyNanos = now;
        }
        Set<TopicPartition> assignedPartitions = consumer.assignment();
        OptionalLong totalLag = queueLoad.isActive() ? getTotalLag(assignedPartitions) : OptionalLong.empty();
        int threads = dispatcher.estimateAvailableThreads(jobQueue);
        if (totalLag.isEmpty() || threads == 0) {
            return;
        }
        try {
            balanceLoad(
                    new WorkerLoad(
                            workerName,
                            selectRandomPartition(assignedPartitions),
                            totalLag.getAsLong() + queueLoad.unfinishedCount(),
                            threads,
                            queueLoad.taskSeconds(),
                            Duration.ZERO),
                    queueLoad,
                    now);
            errorLogger.logRecovery();
        } catch (DatabaseException e) {
            if (!ErrorCategory.classify(e).isTransient()) {
                errorLogger.logFailure(e);
            }
        }
    }

    /** Returns the total consumer lag, or empty if no partition is assigned or the lag of one is unknown. */
    private OptionalLong getTotalLag(Set<TopicPartition> assignedPartitions) {
        List<OptionalLong> lags =
                assignedPartitions.stream().map(consumer::currentLag).toList();
        return lags.isEmpty() || lags.contains(OptionalLong.empty())
                ? OptionalLong.empty()
                : OptionalLong.of(
                        lags.stream().mapToLong(OptionalLong::getAsLong).sum());
    }

    private static int selectRandomPartition(Set<TopicPartition> partitions) {
        return List.copyOf(partitions)
                .get(ThreadLocalRandom.current().nextInt(partitions.size()))
                .partition();
    }

    private void balanceLoad(WorkerLoad localLoad, JobQueue.Load queueLoad, long now) {
        long receivedCount = queueLoad.receivedReassignmentCount() - reportedReassignmentCount;
        List<WorkerLoad> workerLoads = database.queryInTransaction(transaction -> WorkerLoadRepository.exchangeLoads(
                transaction, job, localLoad, receivedCount, interval.multipliedBy(4)));
        reportedReassignmentCount = queueLoad.receivedReassignmentCount();
        interval = Collections.max(List.of(
                MIN_INTERVAL,
                // With long tasks, the load changes slowly.
                Duration.ofMillis((long) Math.min(1_000, localLoad.taskSeconds() * 1_000 / 8)),
                INTERVAL_PER_WORKER.multipliedBy(workerLoads.size())));
        Duration maxReportAge = Duration.ofNanos(now - lastEmptyNanos).minus(PROPAGATION_DELAY);
        Map<WorkerLoad, Integer> reassignments = LoadBalancingPolicy.planReassignments(
                localLoad,
                workerLoads.stream()
                        .filter(load ->
                                !load.worker().equals(workerName) && load.age().compareTo(maxReportAge) < 0)
                        .toList(),
                queueLoad.reassignableCount(),
                interval.multipliedBy(6));
        if (reassignments.isEmpty()) {
            return;
        }
        log.debug("{} of {} reassigns {}", localLoad, job, reassignments);
        Map<String, Integer> taskCountsByTarget = reassignments.entrySet().stream()
                .collect(Collectors.toMap(target -> target.getKey().worker(), Map.Entry::getValue));
        database.executeInTransaction(transaction ->
                WorkerLoadRepository.recordReassignments(transaction, job, workerName, taskCountsByTarget));
        reassignments.forEach((target, taskCount) -> jobQueue.reassignTasks(taskCount, target.partition()));
    }
}
