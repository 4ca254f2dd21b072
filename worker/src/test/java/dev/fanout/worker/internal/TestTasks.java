package dev.fanout.worker.internal;

import dev.fanout.api.Priority;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.store.run.RunCause;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.dispatch.InFlightTask;
import dev.fanout.worker.internal.dispatch.JobQueue;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;

/** Creates the tasks of one run of a job with one handler step, three attempts, a timeout of 1 s and a backoff of 2 s. */
public final class TestTasks {
    public static final WorkerLimits LIMITS = new WorkerLimits(4, 5, Duration.ofMinutes(1));
    public static final int PARTITION_COUNT = 3;

    private static final JobDefinition JOB =
            JobFileParser.parse("job", "name: job\nattempts: 3\ntimeout: 1s\nsteps: [{each: a, java: a}]");
    private static final RunContext RUN = new RunContext(
            1, 1, Instant.EPOCH, JOB, JOB.steps(), Variables.ofZone(JOB.zone()), RunCause.MANUAL, Priority.NORMAL);

    private TestTasks() {}

    public static PendingTask createPendingTask(long id, int usedAttemptCount) {
        return new PendingTask(RUN, id, 0, "a", 1, usedAttemptCount, 0, false, "{}");
    }

    public static TaskMessage createMessage(long taskId, int generation) {
        return new TaskMessage(1, "installation", "job", 1, "a", taskId, generation);
    }

    /** Polls and loads {@code count} tasks at consecutive offsets. */
    public static List<InFlightTask> enqueueTasks(JobQueue queue, int partition, long firstOffset, int count) {
        List<InFlightTask> tasks = queue.addPolledTasks(LongStream.range(firstOffset, firstOffset + count)
                .mapToObj(offset ->
                        new InFlightTask(partition, offset, createMessage(offset * PARTITION_COUNT + partition, 1)))
                .toList());
        queue.completeLoading(
                tasks,
                tasks.stream()
                        .map(task -> createPendingTask(task.getMessage().task(), 0))
                        .collect(Collectors.toMap(PendingTask::id, task -> task)));
        return tasks;
    }

    /** Blocks unless a task is ready. */
    public static InFlightTask startTask(Dispatcher dispatcher) {
        return dispatcher.takeNextAssignment(null, null).orElseThrow().inFlightTask();
    }

    public static TopicPartition createPartition(int partition) {
        return new TopicPartition("fanout.job", partition);
    }
}
