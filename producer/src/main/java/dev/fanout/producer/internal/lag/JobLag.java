package dev.fanout.producer.internal.lag;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.fanout.store.cluster.Restriction;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.report.BacklogQueries;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A job's backlog: in total, by partition and by worker.
 *
 * @param scheduled the enqueued tasks that are not due, and do not count as pending
 * @param waitingForKey the pending tasks that wait for a slot of their key
 * @param restrictions the hosts and steps that stop or slow the job's tasks
 */
public record JobLag(
        String job,
        @JsonProperty("verdict") JobHealth health,
        @JsonProperty("note") @Nullable String healthReason,
        @JsonProperty("cause") @Nullable StallCause stallCause,
        @JsonUnwrapped Metrics total,
        long scheduled,
        long waitingForKey,
        List<Restriction> restrictions,
        List<PartitionLag> partitions,
        List<WorkerLag> workers) {

    /** Returns the restrictions that {@link #healthReason} does not already describe. */
    public List<String> listOtherRestrictions() {
        return restrictions.stream()
                .map(Restriction::reason)
                .filter(reason -> !reason.equals(healthReason))
                .toList();
    }

    /**
     * The metrics of a job, a partition or a worker.
     *
     * @param lag messages that the group has not committed past
     * @param pending tasks that have not ended
     * @param retriesNotDue pending tasks whose retry delay has not elapsed
     * @param rate per second over the last minute: tasks for a job, and messages for a partition or a worker
     * @param oldestSeconds how long the oldest pending task has been due
     * @param drainSeconds the estimated time to finish the pending tasks at {@code rate}
     */
    public record Metrics(
            long lag,
            long pending,
            long retriesNotDue,
            double rate,
            double oldestSeconds,
            @Nullable Double drainSeconds) {
        static Metrics of(long lag, long pending, long retriesNotDue, double rate, double oldestSeconds) {
            Double drainSeconds = pending == 0
                    ? Double.valueOf(0)
                    : rate > 0 && pending > retriesNotDue
                            ? Double.valueOf(roundToThousandths((double) pending / rate))
                            : null;
            return new Metrics(
                    lag,
                    pending,
                    retriesNotDue,
                    roundToThousandths(rate),
                    roundToThousandths(oldestSeconds),
                    drainSeconds);
        }

        static Metrics sum(List<Metrics> parts) {
            return of(
                    parts.stream().mapToLong(Metrics::lag).sum(),
                    parts.stream().mapToLong(Metrics::pending).sum(),
                    parts.stream().mapToLong(Metrics::retriesNotDue).sum(),
                    parts.stream().mapToDouble(Metrics::rate).sum(),
                    parts.stream().mapToDouble(Metrics::oldestSeconds).max().orElse(0));
        }

        /** Adds the pending tasks that have no partition yet. */
        Metrics addIntake(BacklogQueries.Intake intake) {
            return of(
                    lag,
                    pending + intake.dueCount() + intake.keyWaitCount(),
                    retriesNotDue,
                    rate,
                    Math.max(oldestSeconds, (double) intake.oldestAge().toMillis() / 1000));
        }

        Metrics withRate(double newRate) {
            return of(lag, pending, retriesNotDue, newRate, oldestSeconds);
        }

        private static double roundToThousandths(double value) {
            return (double) Math.round(value * 1000) / 1000;
        }
    }

    /** {@code committed} is null where the group has never committed. */
    public record PartitionLag(
            int partition,
            @Nullable String worker,
            @Nullable Long committed,
            long end,
            @JsonUnwrapped Metrics metrics) {}

    public record WorkerLag(
            String worker,
            List<Integer> partitions,
            @JsonUnwrapped Metrics metrics) {}
}
