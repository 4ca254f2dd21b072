package dev.fanout.producer.internal.admin;

import dev.fanout.api.BadInputException;
import dev.fanout.api.RunSummary;
import dev.fanout.api.UnreachableException;
import dev.fanout.internal.kafka.ForeignTopicException;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.inbox.InboxRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.job.JobSource;
import dev.fanout.store.job.JobSourceRepository;
import dev.fanout.store.report.RunQueries;
import dev.fanout.store.run.RunLock;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunUpdates;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes a job with its runs, its topic and its consumer group. The tables that the job has saved to are kept. */
public final class JobDeletionService {
    private static final Logger log = LoggerFactory.getLogger(JobDeletionService.class);

    private final Database database;
    private final TopicAdmin topicAdmin;

    public JobDeletionService(Database database, TopicAdmin topicAdmin) {
        this.database = database;
        this.topicAdmin = topicAdmin;
    }

    /** Each run is deleted in its own transaction, so an interrupted deletion can be repeated. */
    void deleteJob(String job, Consumer<String> noticeConsumer) {
        topicAdmin.ping();
        boolean isDeleted;
        do {
            isDeleted = database.queryInTransaction(transaction -> deleteNewestRunOrJob(transaction, job));
        } while (!isDeleted);
        // The job is deleted first, because a scheduler recreates the topic of any job that exists.
        try {
            topicAdmin.deleteGroupAndTopic(job);
        } catch (ForeignTopicException e) {
            noticeConsumer.accept(
                    "The topic " + topicAdmin.getTopicName(job) + " is kept, because another installation uses it.");
        } catch (UnreachableException | KafkaException e) {
            log.debug("Deleting the topic of {} failed", job, e);
            noticeConsumer.accept("The topic and the group " + topicAdmin.getTopicName(job)
                    + " may remain; delete them with Kafka's tools: " + e.getMessage());
        }
    }

    /** Returns true if the job itself was deleted. */
    private static boolean deleteNewestRunOrJob(Transaction transaction, String job) {
        JobRepository.requireJob(transaction, job);
        JobSourceRepository.findLiveSource(transaction, job).ifPresent(source -> {
            throw new BadInputException("a running scheduler has loaded job " + job + "; first remove "
                    + (source instanceof JobSource.File file ? file.path() : "the job from its application"));
        });
        Optional<RunSummary> currentRun = RunQueries.findCurrentRun(transaction, job)
                .or(() -> RunQueries.listLatestRuns(transaction, job, Long.MAX_VALUE, 1).stream()
                        .findFirst());
        if (currentRun.isPresent()) {
            deleteFinishedRun(transaction, currentRun.get());
            return false;
        }
        JobRepository.lockJob(transaction, job);
        boolean hasNoRuns =
                RunQueries.listLatestRuns(transaction, job, Long.MAX_VALUE, 1).isEmpty();
        if (!hasNoRuns || InboxRepository.deleteTasks(transaction, job)) {
            return false;
        }
        JobRepository.deleteJob(transaction, job);
        return true;
    }

    private static void deleteFinishedRun(Transaction transaction, RunSummary run) {
        // The second check covers a retry that started before the lock was acquired.
        if (run.hasEnded()) {
            RunLock.acquireExclusive(transaction, run.id());
        }
        if (!run.hasEnded() || !RunRepository.getRun(transaction, run.id()).hasEnded()) {
            throw new BadInputException(
                    "run " + run.id() + " of " + run.job() + " is active; wait for it, or cancel it first");
        }
        RunUpdates.deleteRun(transaction, run.id());
    }
}
