package dev.fanout.api;

import static java.util.Objects.requireNonNull;

import dev.fanout.internal.text.Strings;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The options of one enqueued task. Immutable. An invalid value throws a {@link BadInputException}.
 *
 * <pre>{@code
 * client.enqueue("reminders", user, EnqueueOptions.create().withKey("user-7").withDelay(Duration.ofDays(3)));
 * }</pre>
 */
public final class EnqueueOptions {
    private static final EnqueueOptions DEFAULTS =
            new EnqueueOptions(null, null, Duration.ZERO, Priority.NORMAL, Map.of());
    private static final Duration MAX_DELAY = Duration.ofDays(36_500);

    private final @Nullable String key;
    private final @Nullable Instant runAt;
    private final Duration delay;
    private final Priority priority;
    private final Map<String, String> context;

    private EnqueueOptions(
            @Nullable String key,
            @Nullable Instant runAt,
            Duration delay,
            Priority priority,
            Map<String, String> context) {
        this.key = key;
        this.runAt = runAt;
        this.delay = delay;
        this.priority = priority;
        this.context = Map.copyOf(context);
    }

    /** Returns the options of a task that has no key, is due now, and has normal priority. */
    public static EnqueueOptions create() {
        return DEFAULTS;
    }

    /**
     * Returns a copy with a key of 1 to 255 characters. While the job retains a task with this key, enqueueing returns
     * that task's id and changes nothing.
     */
    public EnqueueOptions withKey(String key) {
        if (!Strings.sanitizeForPostgres(key).equals(key)) {
            throw new BadInputException("the key contains NUL or an unpaired surrogate");
        }
        return new EnqueueOptions(key, runAt, delay, priority, context);
    }

    /** Returns a copy that is due at {@code runAt}, instead of after a delay. A time in the past means now. */
    public EnqueueOptions withRunAt(Instant runAt) {
        if (runAt.isAfter(Instant.now().plus(MAX_DELAY))) {
            throw new BadInputException("run_at must be within 100 years; found " + runAt);
        }
        return new EnqueueOptions(
                key, runAt.isBefore(Instant.EPOCH) ? Instant.EPOCH : runAt, Duration.ZERO, priority, context);
    }

    /** Returns a copy that is due after {@code delay} on the database's clock, instead of at a time. */
    public EnqueueOptions withDelay(Duration delay) {
        if (delay.isNegative() || delay.compareTo(MAX_DELAY) > 0) {
            throw new BadInputException("the delay must be from zero to 100 years; found " + delay);
        }
        return new EnqueueOptions(key, null, delay, priority, context);
    }

    /** Returns a copy with another priority. */
    public EnqueueOptions withPriority(Priority priority) {
        return new EnqueueOptions(key, runAt, delay, requireNonNull(priority), context);
    }

    /** Returns a copy with the values of {@link Task#context}, such as trace headers. The limit is 8 KiB. */
    public EnqueueOptions withContext(Map<String, String> context) {
        return new EnqueueOptions(key, runAt, delay, priority, context);
    }

    /** Returns the key, if there is one. */
    public Optional<String> key() {
        return Optional.ofNullable(key);
    }

    /** Returns the due time, if one was set. */
    public Optional<Instant> runAt() {
        return Optional.ofNullable(runAt);
    }

    /** Returns the delay, which is zero if none was set. */
    public Duration delay() {
        return delay;
    }

    /** Returns the priority. */
    public Priority priority() {
        return priority;
    }

    /** Returns the context, which is empty by default. */
    public Map<String, String> context() {
        return context;
    }
}
