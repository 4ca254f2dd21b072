package dev.fanout.producer.internal.schedule;

import dev.fanout.internal.concurrent.IsolatedIteration;
import dev.fanout.internal.kafka.OperationDeniedException;
import dev.fanout.internal.time.Durations;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.run.RunLifecycleService;
import dev.fanout.producer.internal.topic.TopicAdmin;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes old runs, except those whose messages Kafka may still retain: a replay would miss their tasks. */
public final class RetentionCleaner {
    private static final Logger log = LoggerFactory.getLogger(RetentionCleaner.class);

    private final JobRegistry jobRegistry;
    private final RunLifecycleService lifecycleService;
    private final TopicAdmin topicAdmin;
    private final Duration runRetention;

    public RetentionCleaner(
            JobRegistry jobRegistry,
            RunLifecycleService lifecycleService,
            TopicAdmin topicAdmin,
            Duration runRetention) {
        this.jobRegistry = jobRegistry;
        this.lifecycleService = lifecycleService;
        this.topicAdmin = topicAdmin;
        this.runRetention = runRetention;
    }

    public void deleteExpiredRuns() {
        IsolatedIteration.runForEach(
                jobRegistry.listNames(),
                job -> topicAdmin
                        .findTopic(job)
                        .map(this::fetchTopicRetention)
                        .orElse(Optional.of(Duration.ZERO))
                        .ifPresent(topicRetention ->
                                deleteExpiredRuns(job, Collections.max(List.of(runRetention, topicRetention)))));
    }

    /** Without permission to read the topic's retention, only the retention of runs applies. */
    private Optional<Duration> fetchTopicRetention(TopicAdmin.Topic topic) {
        try {
            return topicAdmin.fetchRetention(topic);
        } catch (OperationDeniedException e) {
            log.debug("Ignoring the retention of {}", topic.name(), e);
            return Optional.of(Duration.ZERO);
        }
    }

    private void deleteExpiredRuns(String job, Duration maxAge) {
        // A very large retention.ms means unlimited, like -1, and would overflow a PostgreSQL interval.
        if (maxAge.toDays() > 36_500) {
            return;
        }
        int deletedCount = 0;
        while (!Thread.currentThread().isInterrupted() && lifecycleService.deleteExpiredRun(job, maxAge)) {
            deletedCount++;
        }
        if (deletedCount > 0) {
            log.info("Deleted {} runs of {} that ended over {} ago", deletedCount, job, Durations.format(maxAge));
        }
    }
}
