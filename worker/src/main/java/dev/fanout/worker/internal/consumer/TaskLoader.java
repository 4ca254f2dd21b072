package dev.fanout.worker.internal.consumer;

import dev.fanout.internal.kafka.TaskMessage;
import dev.fanout.store.outbox.UrgentTaskQueries;
import dev.fanout.store.task.PendingTask;
import dev.fanout.worker.internal.WorkerCounters;
import dev.fanout.worker.internal.dispatch.InFlightTask;
import dev.fanout.worker.internal.dispatch.JobQueue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns polled messages into tasks in a job's queue. Only the consumer's thread calls it. */
public final class TaskLoader {
    private static final Logger log = LoggerFactory.getLogger(TaskLoader.class);

    /** Reads the pending tasks among {@code ids}, if their run belongs to {@code job}. */
    public interface PendingTaskReader {
        List<PendingTask> loadPendingTasks(String job, long runId, List<Long> ids);
    }

    private final String job;
    private final String installationId;
    private final JobQueue jobQueue;
    private final PendingTaskReader taskReader;
    private final WorkerCounters counters;
    private final Map<Long, List<InFlightTask>> unloadedTasksByRun = new TreeMap<>();

    public TaskLoader(
            String job,
            String installationId,
            JobQueue jobQueue,
            PendingTaskReader taskReader,
            WorkerCounters counters) {
        this.job = job;
        this.installationId = installationId;
        this.jobQueue = jobQueue;
        this.taskReader = taskReader;
        this.counters = counters;
    }

    /** Buffers the valid task messages in {@code messages}, and skips the others. */
    void bufferMessages(ConsumerRecords<byte[], byte[]> messages) {
        List<InFlightTask> tasks = new ArrayList<>(messages.count());
        for (ConsumerRecord<byte[], byte[]> message : messages) {
            TaskMessage taskMessage = TaskMessage.parse(message.value(), installationId, job);
            if (taskMessage != null) {
                tasks.add(new InFlightTask(message.partition(), message.offset(), taskMessage));
            } else if (Long.bitCount(counters.recordInvalidMessage()) == 1) {
                log.warn(
                        "Skipped offset {} of {}-{}: not a task message of this installation ({} so far)",
                        message.offset(),
                        message.topic(),
                        message.partition(),
                        counters.getInvalidMessageCount());
            }
        }
        bufferTasks(tasks);
    }

    void bufferUrgentTasks(List<UrgentTaskQueries.UrgentTask> tasks) {
        bufferTasks(tasks.stream()
                .map(task -> InFlightTask.createUrgent(
                        task.partition(),
                        new TaskMessage(
                                TaskMessage.VERSION,
                                installationId,
                                job,
                                task.runId(),
                                task.step(),
                                task.id(),
                                task.generation())))
                .toList());
    }

    private void bufferTasks(List<InFlightTask> tasks) {
        for (InFlightTask task : jobQueue.addPolledTasks(tasks)) {
            unloadedTasksByRun
                    .computeIfAbsent(task.getMessage().run(), unused -> new ArrayList<>())
                    .add(task);
        }
    }

    /** Loads the tasks of the buffered messages, with one query per run. After a failure, the next call continues. */
    void loadTasks() {
        for (Iterator<Map.Entry<Long, List<InFlightTask>>> runs =
                        unloadedTasksByRun.entrySet().iterator();
                runs.hasNext(); ) {
            Map.Entry<Long, List<InFlightTask>> run = runs.next();
            List<Long> ids = run.getValue().stream()
                    .map(task -> task.getMessage().task())
                    .toList();
            jobQueue.completeLoading(
                    run.getValue(),
                    taskReader.loadPendingTasks(job, run.getKey(), ids).stream()
                            .collect(Collectors.toMap(PendingTask::id, task -> task)));
            runs.remove();
        }
    }

    /** Releases the unloaded tasks of {@code partitions}, which have been revoked or lost. */
    void releasePartitions(Collection<TopicPartition> partitions) {
        Predicate<InFlightTask> isReleased =
                task -> partitions.stream().anyMatch(partition -> partition.partition() == task.getPartition());
        for (List<InFlightTask> tasks : unloadedTasksByRun.values()) {
            jobQueue.completeLoading(tasks.stream().filter(isReleased).toList(), Map.of());
            tasks.removeIf(isReleased);
        }
        unloadedTasksByRun.values().removeIf(List::isEmpty);
    }
}
