package dev.fanout.api;

import static java.util.Objects.requireNonNull;

import dev.fanout.internal.json.Json;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.Function;

/**
 * Builds a {@link Job}. Immutable. {@code attempts}, {@code backoff} and {@code timeout} apply to the preceding step
 * or, before the first step, to all steps. A scheduler or a client validates the values when it receives the job.
 *
 * @param <P> the type of a queue's payloads
 * @param <T> the type of the rows that the next step receives
 */
public final class JobBuilder<P, T> {
    private final JobDraft draft;

    JobBuilder(JobDraft draft) {
        this.draft = draft;
    }

    /** Adds the first step of a job that is not a queue. */
    public <R> JobBuilder<P, R> fanOut(String step, Class<R> rowType, Job.Source<R> source) {
        if (!draft.steps().isEmpty()) {
            throw draft.createError(step, "it receives the previous step's row, so its lambda takes (row, task)");
        }
        return new JobBuilder<>(draft.withStep(step, rowType, (row, task) -> source.listRows(task)));
    }

    /** Adds a step that turns each row into any number of rows. */
    @SuppressWarnings("unchecked") // The draft binds each row to T.
    public <R> JobBuilder<P, R> fanOut(String step, Class<R> rowType, Job.Expander<T, R> expander) {
        requirePreviousStep(step);
        return new JobBuilder<>(
                draft.withStep(step, rowType, (row, task) -> expander.listRows((T) requireNonNull(row), task)));
    }

    /** Adds a step that processes each row. A later step receives the same row. */
    @SuppressWarnings("unchecked") // The draft binds each row to T.
    public JobBuilder<P, T> process(String step, Job.Processor<T> processor) {
        requirePreviousStep(step);
        return new JobBuilder<>(draft.withStep(step, null, (row, task) -> {
            processor.process((T) requireNonNull(row), task);
            return List.of();
        }));
    }

    /** As {@link #process}, for a step named {@code handle}. */
    public JobBuilder<P, T> handler(Job.Processor<T> processor) {
        return process("handle", processor);
    }

    /** Starts another branch: the next step receives the rows of the earlier {@code step}. */
    public <R> JobBuilder<P, R> from(String step, Class<R> rowType) {
        return new JobBuilder<>(draft.withCurrentStep(step, rowType));
    }

    /**
     * Adds a step named {@code after_STEP}, which runs once for each row of the earlier {@code step} when every task
     * below that row has succeeded. A later step receives the same row.
     */
    public <R> JobBuilder<P, R> after(String step, Class<R> rowType, Job.Processor<R> processor) {
        return new JobBuilder<>(
                from(step, rowType).process("after_" + step, processor).draft.withStepSetting("after", codec -> step));
    }

    /** Makes the preceding {@link #after} step run even if a task below its row is dead. See {@link Task#children}. */
    public JobBuilder<P, T> continueOnDead() {
        return new JobBuilder<>(draft.withStepSetting("on_dead", codec -> "continue"));
    }

    /** Groups the rows of the preceding step, so that the next one receives lists of up to {@code size} rows. */
    public JobBuilder<P, List<T>> batch(int size) {
        return new JobBuilder<>(draft.withStepSetting("batch", codec -> size));
    }

    /**
     * Declares a parameter that each run must set. Handlers read it from {@link Task#params}.
     *
     * @param type String, Integer, Long, Double, BigDecimal, Boolean, LocalDate or List
     */
    public JobBuilder<P, T> param(String name, Class<?> type) {
        return new JobBuilder<>(draft.withParam(name, type, null));
    }

    /** As {@link #param(String, Class)}, with a default. */
    public <V> JobBuilder<P, T> param(String name, Class<V> type, V defaultValue) {
        return new JobBuilder<>(draft.withParam(name, type, defaultValue));
    }

    /** Lets a run succeed with up to {@code count} dead tasks. */
    public JobBuilder<P, T> tolerate(int count) {
        return new JobBuilder<>(draft.withJobSetting("tolerate", count));
    }

    /** Lets a run succeed with a percentage of dead tasks, as in {@code 0.1%}. */
    public JobBuilder<P, T> tolerate(String percentage) {
        return new JobBuilder<>(draft.withJobSetting("tolerate", percentage));
    }

    private void requirePreviousStep(String step) {
        if (draft.steps().isEmpty()) {
            throw draft.createError(
                    step, "no earlier step produces its rows; start with fanOut(name, type, task -> rows)");
        }
    }

    /** Sets the maximum number of attempts, by default 10. */
    public JobBuilder<P, T> attempts(int count) {
        return withPolicy("attempts", count);
    }

    /** Sets the delay before the first retry, by default 2 s. It doubles with each retry. */
    public JobBuilder<P, T> backoff(Duration delay) {
        return withPolicy("backoff", formatDuration(delay));
    }

    /** Sets the time limit of one attempt, by default 60 s. */
    public JobBuilder<P, T> timeout(Duration limit) {
        return withPolicy("timeout", formatDuration(limit));
    }

    /** A duration has at most six digits before its unit. */
    private static String formatDuration(Duration duration) {
        return duration.toMillis() < 1_000_000
                ? duration.toMillis() + "ms"
                : duration.toSeconds() < 1_000_000 ? duration.toSeconds() + "s" : duration.toMinutes() + "m";
    }

    private JobBuilder<P, T> withPolicy(String key, Object value) {
        return new JobBuilder<>(
                draft.hasTaskStep() ? draft.withStepSetting(key, codec -> value) : draft.withJobSetting(key, value));
    }

    /** Limits the starts of the preceding step across the cluster, as in {@code 5/s} or {@code 100/m}. */
    public JobBuilder<P, T> rate(String rate) {
        return new JobBuilder<>(draft.withStepSetting("rate", codec -> rate));
    }

    /** Limits the running tasks of the preceding step across the cluster. */
    public JobBuilder<P, T> concurrency(int maxCount) {
        return new JobBuilder<>(draft.withStepSetting("concurrency", codec -> maxCount));
    }

    /**
     * Limits the active tasks of the preceding {@code process} or {@code handler} step for each value of a property.
     * They start in order, so a limit of 1 is strict order.
     */
    public JobBuilder<P, T> concurrencyPerKey(int maxCount, Job.Accessor<T> key) {
        return withKeyLimit(maxCount, codec -> draft.formatKeyExpression(key, codec));
    }

    /**
     * As {@link #concurrencyPerKey(int, Job.Accessor)}, for any step, with a jq expression such as
     * {@code $payload.customer.id}.
     */
    public JobBuilder<P, T> concurrencyPerKey(int maxCount, String expression) {
        return withKeyLimit(maxCount, codec -> expression);
    }

    private JobBuilder<P, T> withKeyLimit(int maxCount, Function<PayloadCodec, String> expression) {
        return new JobBuilder<>(draft.withStepSetting(
                "concurrency", codec -> Json.createObject().put("max", maxCount).put("per", expression.apply(codec))));
    }

    /** Sets how long a run waits for an open circuit breaker before it fails, by default 6 h. Zero disables the breaker. */
    public JobBuilder<P, T> maxDowntime(Duration limit) {
        return new JobBuilder<>(draft.withJobSetting("max_downtime", formatDuration(limit)));
    }

    /** Sets how many of the job's tasks one worker runs at once. */
    public JobBuilder<P, T> maxThreads(int count) {
        return new JobBuilder<>(draft.withJobSetting("max_threads", count));
    }

    /** Sets the partition count, which is the maximum number of workers, by default 24. */
    public JobBuilder<P, T> partitions(int count) {
        return new JobBuilder<>(draft.withJobSetting("partitions", count));
    }

    /** Sets the zone of the schedule, by default UTC. */
    public JobBuilder<P, T> zone(ZoneId zone) {
        return new JobBuilder<>(draft.withJobSetting("zone", zone.equals(ZoneOffset.UTC) ? "UTC" : zone.getId()));
    }

    /** Lets a scheduled run start while the previous one is active. */
    public JobBuilder<P, T> allowOverlap() {
        return new JobBuilder<>(draft.withJobSetting("overlap", "allow"));
    }

    /** Returns the job. */
    public Job<P> build() {
        if (!draft.hasTaskStep()) {
            throw new BadInputException(
                    "job " + draft.name() + " has no step; add one with handler, process or fanOut");
        }
        return new Job<>(draft, PayloadCodec.getDefault());
    }
}
