package dev.fanout.worker.internal.consumer;

import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.outbox.UrgentTaskQueries;
import dev.fanout.worker.internal.dispatch.JobQueue;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Reads the urgent tasks of this worker's partitions from the store, while their messages are behind a backlog. Only
 * the owner of a partition does so, so the tasks need no lock. Only the consumer thread calls it.
 */
public final class UrgentTaskScanner {
    private static final long MIN_INTERVAL_MILLIS = 100;
    private static final long MAX_INTERVAL_MILLIS = 1_000;

    /** See {@link UrgentTaskQueries#getPage}. */
    public interface PageReader {
        UrgentTaskQueries.Page readPage(int[] partitions, UrgentTaskQueries.Cursor after, int limit);
    }

    private final JobQueue jobQueue;
    private final PageReader pageReader;
    private final NanoClock clock;
    private UrgentTaskQueries.Cursor cursor = UrgentTaskQueries.Cursor.START;
    private long nextScanNanos;

    public UrgentTaskScanner(JobQueue jobQueue, PageReader pageReader, NanoClock clock) {
        this.jobQueue = jobQueue;
        this.pageReader = pageReader;
        this.clock = clock;
        this.nextScanNanos = clock.getNanos();
    }

    /** Starts from the first entry again, because a new partition has tasks in entries that were passed. */
    void resetCursor() {
        cursor = UrgentTaskQueries.Cursor.START;
    }

    /** Returns the next urgent tasks of {@code partitions}, if a scan is due and the buffer has room. */
    List<UrgentTaskQueries.UrgentTask> scanIfDue(Set<TopicPartition> partitions) {
        int capacity = clock.getNanos() - nextScanNanos < 0 ? 0 : jobQueue.getUrgentCapacity();
        if (capacity <= 0) {
            return List.of();
        }
        UrgentTaskQueries.Page page = pageReader.readPage(
                partitions.stream().mapToInt(TopicPartition::partition).toArray(), cursor, capacity);
        if (page.next().equals(cursor)) {
            // With long tasks, a thread rarely becomes free.
            long intervalMillis = (long) (jobQueue.measureLoad().taskSeconds() * 1_000 / 8);
            nextScanNanos = clock.getNanos()
                    + Duration.ofMillis(Math.max(MIN_INTERVAL_MILLIS, Math.min(intervalMillis, MAX_INTERVAL_MILLIS)))
                            .toNanos();
        }
        cursor = page.next();
        return page.tasks();
    }
}
