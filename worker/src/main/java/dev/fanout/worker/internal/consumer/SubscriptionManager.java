package dev.fanout.worker.internal.consumer;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.IsolatedIteration;
import dev.fanout.internal.kafka.ForeignTopicException;
import dev.fanout.internal.kafka.TopicOwnershipGuard;
import dev.fanout.internal.text.NameSuggester;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.cluster.WorkerJobState;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.job.JobRepository;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Subscribes a worker to the jobs that it can run, and propagates pauses and ended runs to their consumers. */
public final class SubscriptionManager implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(SubscriptionManager.class);

    private final Database database;
    private final Function<String, JobSubscription> subscriptionFactory;
    private final Duration maxOutage;
    private final NanoClock clock;
    private final Set<String> handlers;
    private final Set<String> jobFilter;
    private final Map<String, JobSubscription> subscriptions = new ConcurrentHashMap<>();
    private final Map<String, List<String>> loggedMissingHandlers = new HashMap<>();
    private long lastResponseNanos;
    private boolean hasCheckedJobFilter;
    private boolean closed;

    /** If {@code jobFilter} is empty, the worker subscribes to every job. */
    public SubscriptionManager(
            Database database,
            Function<String, JobSubscription> subscriptionFactory,
            Set<String> handlers,
            Set<String> jobFilter,
            Duration maxOutage,
            NanoClock clock) {
        this.database = database;
        this.subscriptionFactory = subscriptionFactory;
        this.maxOutage = maxOutage;
        this.clock = clock;
        this.lastResponseNanos = clock.getNanos();
        this.handlers = handlers;
        this.jobFilter = jobFilter;
    }

    public void refresh() {
        long requestNanos = clock.getNanos();
        List<JobRepository.JobStatus> jobs = fetchJobStatuses(requestNanos);
        if (!hasCheckedJobFilter) {
            hasCheckedJobFilter = true;
            List<String> existingJobNames =
                    jobs.stream().map(JobRepository.JobStatus::name).toList();
            jobFilter.stream()
                    .filter(name -> !existingJobNames.contains(name))
                    .forEach(name -> log.warn(
                            "Waiting for job {}, which does not exist yet{}",
                            name,
                            NameSuggester.suggest(name, existingJobNames).orElse("")));
        }
        synchronized (this) {
            if (closed) {
                return;
            }
            subscriptions.values().removeIf(JobSubscription::isTerminated);
            stopDeletedJobs(jobs);
            jobs.stream()
                    .filter(job -> jobFilter.isEmpty() || jobFilter.contains(job.name()))
                    .forEach(job -> updateSubscription(job, requestNanos));
        }
    }

    /**
     * Stops consumers after {@code maxOutage} without the database, so that connected workers get the
     * partitions.
     */
    private List<JobRepository.JobStatus> fetchJobStatuses(long requestNanos) {
        try {
            List<Long> runIds = subscriptions.values().stream()
                    .flatMap(subscription -> subscription.getJobQueue().listRunsToCheck().stream())
                    .toList();
            List<JobRepository.JobStatus> jobs = database.query(sql -> JobRepository.listStatuses(sql, runIds));
            lastResponseNanos = requestNanos;
            return jobs;
        } catch (UnreachableException e) {
            if (clock.hasElapsed(lastResponseNanos, maxOutage)) {
                subscriptions.forEach((job, subscription) -> {
                    if (!subscription.getJobQueue().isStopping() && subscription.canStopImmediately()) {
                        log.warn("Unsubscribing from job {} until PostgreSQL is reachable again", job);
                        subscription.getJobQueue().stop();
                    }
                });
            }
            throw e;
        }
    }

    private void stopDeletedJobs(List<JobRepository.JobStatus> jobs) {
        Set<String> existingJobs =
                jobs.stream().map(JobRepository.JobStatus::name).collect(Collectors.toSet());
        loggedMissingHandlers.keySet().retainAll(existingJobs);
        subscriptions.forEach((job, subscription) -> {
            if (!existingJobs.contains(job) && !subscription.getJobQueue().isStopping()) {
                log.info("Leaving job {}, which was deleted", job);
                subscription.getJobQueue().stop();
            }
        });
    }

    private void updateSubscription(JobRepository.JobStatus job, long requestNanos) {
        List<String> missingHandlers = job.canRunWith(handlers)
                ? List.of()
                : job.handlers().stream()
                        .filter(handler -> !handlers.contains(handler))
                        .toList();
        if (!missingHandlers.equals(loggedMissingHandlers.put(job.name(), missingHandlers))
                && !missingHandlers.isEmpty()) {
            log.info(
                    "Not consuming job {}: this worker has no handler {}",
                    job.name(),
                    String.join(", ", missingHandlers));
        }
        JobSubscription subscription = subscriptions.get(job.name());
        if (!missingHandlers.isEmpty()) {
            if (subscription != null) {
                subscription.getJobQueue().stop();
            }
        } else if (subscription == null) {
            startSubscription(job, requestNanos);
        } else {
            subscription.getJobQueue().applyJobStatus(job, requestNanos);
        }
    }

    private void startSubscription(JobRepository.JobStatus job, long requestNanos) {
        JobSubscription subscription = subscriptionFactory.apply(job.name());
        subscription.getJobQueue().applyJobStatus(job, requestNanos);
        subscriptions.put(job.name(), subscription);
        subscription.start();
        log.info("Joining job {}", job.name());
    }

    /**
     * Two installations that join a topic at the same time both pass the check before joining, so it is repeated after
     * each assignment.
     */
    public void leaveForeignTopics(TopicOwnershipGuard guard) {
        IsolatedIteration.runForEach(subscriptions.entrySet(), entry -> {
            try {
                if (entry.getValue().hasRecentAssignment()
                        && !entry.getValue().getJobQueue().isStopping()) {
                    guard.requireOwnership(entry.getKey());
                }
            } catch (ForeignTopicException e) {
                entry.getValue().getJobQueue().stop();
            }
        });
    }

    /** Wakes up the consumer of {@code job}, for which task messages are about to be published. */
    public void wakeUpConsumer(String job) {
        Optional.ofNullable(subscriptions.get(job))
                .ifPresent(subscription ->
                        subscription.getJobQueue().getConsumerControl().wakeUp());
    }

    public List<WorkerJobState> listJobStates() {
        return subscriptions.entrySet().stream()
                .map(entry -> database.getTransactionLimiter().isWaiting(entry.getKey())
                        ? WorkerJobState.blocked(
                                entry.getKey(),
                                StallCause.STORE,
                                "has no free connection, because other jobs' statements are slow",
                                Duration.ZERO)
                        : entry.getValue().describeState(entry.getKey()))
                .toList();
    }

    /** Returns the jobs whose consumer groups this worker has joined. */
    public List<String> listSubscribedJobs() {
        return subscriptions.keySet().stream().sorted().toList();
    }

    /** Returns the jobs for which this worker has assigned partitions. */
    public List<String> listActiveJobs() {
        return subscriptions.entrySet().stream()
                .filter(job -> job.getValue().hasPartitions())
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    /** Permanently stops starting tasks. */
    public synchronized void stopSubscriptions() {
        closed = true;
        subscriptions
                .values()
                .forEach(subscription -> subscription.getJobQueue().stop());
    }

    /** Leaves every consumer group, and waits until the started tasks have finished and their outcomes are stored. */
    @Override
    public void close() {
        stopSubscriptions();
        subscriptions.values().forEach(JobSubscription::awaitTermination);
    }
}
