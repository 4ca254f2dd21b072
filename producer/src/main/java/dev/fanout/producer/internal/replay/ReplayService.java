package dev.fanout.producer.internal.replay;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.fanout.api.BadInputException;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.concurrent.IsolatedIteration;
import dev.fanout.internal.kafka.Installation;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.run.RunLauncher;
import dev.fanout.producer.internal.run.RunLifecycleService;
import dev.fanout.producer.internal.run.TaskInputValidator;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.replay.OffsetRange;
import dev.fanout.store.replay.OffsetResetRepository;
import dev.fanout.store.replay.ReplayRepository;
import dev.fanout.store.run.RunUpdates;
import dev.fanout.store.task.TaskTable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts replays: runs that consist of copies of the tasks that a range of a topic references. */
public final class ReplayService {
    private static final Logger log = LoggerFactory.getLogger(ReplayService.class);

    /** Workers detect an offset reset per partition; this delay coalesces one reset into one replay. */
    private static final Duration OFFSET_RESET_DEBOUNCE = Duration.ofSeconds(2);

    /** The run id of a dry run's copies. No run has it. */
    private static final long DRY_RUN_ID = 0;

    /**
     * The result of a replay or of its dry run.
     *
     * @param run null for a dry run, or if the ranges contain no task
     * @param unavailable descriptions of requested offsets and tasks that no longer exist
     */
    public record Replay(
            @Nullable Long run,
            long tasks,
            Map<String, Long> tasksByStep,
            List<OffsetRange> ranges,
            @JsonProperty("gone") List<String> unavailable) {}

    /** The messages to replay. A non-null {@code finishedBefore} excludes the tasks that had not finished by then. */
    private record ReplayScope(
            JobDefinition job,
            TopicAdmin.Topic topic,
            ResolvedRanges ranges,
            @Nullable Instant finishedBefore) {}

    private final Database database;
    private final JobRegistry jobRegistry;
    private final TopicAdmin topicAdmin;
    private final MessageRangeReader messageReader;
    private final RunLifecycleService lifecycleService;

    public ReplayService(
            Database database,
            JobRegistry jobRegistry,
            TopicAdmin topicAdmin,
            MessageRangeReader messageReader,
            RunLifecycleService lifecycleService) {
        this.lifecycleService = lifecycleService;
        this.database = database;
        this.jobRegistry = jobRegistry;
        this.topicAdmin = topicAdmin;
        this.messageReader = messageReader;
    }

    /** The replayed tasks run under {@code job}, which becomes the current definition. A dry run only counts them. */
    public Replay startReplay(JobDefinition job, ReplaySelection selection, boolean isDryRun) {
        TopicAdmin.Topic topic = topicAdmin
                .findTopic(job.name())
                .orElseThrow(() ->
                        new BadInputException("job " + job.name() + " has no topic, so there is nothing to replay"));
        ResolvedRanges ranges = ResolvedRanges.resolve(
                selection, topic.partitionCount(), offsetSpec -> topicAdmin.listOffsets(topic, offsetSpec));
        ReplayScope scope = new ReplayScope(job, topic, ranges, null);
        return isDryRun
                ? database.queryAndRollBack(transaction -> replayTasks(transaction, scope, true))
                : database.queryInTransaction(transaction -> replayTasks(transaction, scope, false));
    }

    /** Starts the replays that operators have requested with {@code kafka-consumer-groups --reset-offsets}. */
    public void replayOffsetResets() {
        IsolatedIteration.runForEach(
                database.query(sql -> OffsetResetRepository.listJobsWithResets(sql, OFFSET_RESET_DEBOUNCE)), name -> {
                    TopicAdmin.Topic topic = topicAdmin.ensureTopic(jobRegistry.getCurrentDefinition(name));
                    if (topicAdmin.fetchCommits(topic).values().stream()
                            .allMatch(commit -> Installation.isWorkerCommit(commit.metadata()))) {
                        replayOffsetReset(jobRegistry.getCurrentDefinition(name), topic);
                    }
                });
    }

    private void replayOffsetReset(JobDefinition job, TopicAdmin.Topic topic) {
        try {
            database.queryInTransaction(transaction -> replayResetRanges(transaction, job, topic))
                    .filter(replay -> replay.run() != null)
                    .ifPresent(replay -> log.info(
                            "The offsets of {} were reset: run {} replays {} tasks",
                            job.name(),
                            replay.run(),
                            replay.tasks()));
        } catch (BadInputException | StepException e) {
            log.error("The offsets of {} were reset, but its tasks cannot be replayed: {}", job.name(), e.getMessage());
            database.execute(sql -> OffsetResetRepository.deleteResets(sql, job.name()));
        }
    }

    /** Replays the tasks that finished before the reset. Pending tasks run without a replay. */
    private Optional<Replay> replayResetRanges(Transaction transaction, JobDefinition job, TopicAdmin.Topic topic) {
        List<OffsetResetRepository.OffsetReset> resets = OffsetResetRepository.deleteResets(transaction, job.name());
        ResolvedRanges ranges = new ResolvedRanges(
                resets.stream().map(OffsetResetRepository.OffsetReset::range).toList(), List.of());
        return resets.stream()
                .map(OffsetResetRepository.OffsetReset::recordedAt)
                .min(Comparator.naturalOrder())
                .map(recordedAt -> replayTasks(transaction, new ReplayScope(job, topic, ranges, recordedAt), false));
    }

    private Replay replayTasks(Transaction transaction, ReplayScope scope, boolean isDryRun) {
        JobDefinition job = scope.job();
        ReplayRepository.createTemporaryTables(transaction);
        AtomicLong deletedCount = new AtomicLong();
        messageReader.readRanges(
                job.name(),
                scope.topic(),
                scope.ranges().retained(),
                messages -> deletedCount.addAndGet(
                        ReplayRepository.addReferences(transaction, job.name(), messages, scope.finishedBefore())));
        List<String> unavailable = new ArrayList<>(scope.ranges().unavailable());
        if (deletedCount.get() > 0) {
            unavailable.add(deletedCount + " tasks belong to runs that have been cleaned up");
        }

        long runId = isDryRun ? DRY_RUN_ID : RunLauncher.insertReplayRun(transaction, job);
        TaskTable table = isDryRun ? TaskTable.REPLAY_PREVIEW : TaskTable.TASKS;
        ReplayRepository.copyTasks(transaction, table, runId);
        Map<String, Long> tasksByStep = TaskInputValidator.validatePendingTasks(transaction, job.steps(), table, runId);
        boolean isStarted = !isDryRun && !tasksByStep.isEmpty();
        if (isStarted) {
            lifecycleService.submitPendingTasks(transaction, runId);
            RunUpdates.markPlanned(transaction, runId);
        } else if (!isDryRun) {
            RunUpdates.deleteRun(transaction, runId);
        }
        long taskCount =
                tasksByStep.values().stream().mapToLong(Long::longValue).sum();
        return new Replay(
                isStarted ? runId : null, taskCount, tasksByStep, scope.ranges().retained(), unavailable);
    }
}
