package dev.fanout.internal.concurrent;

import dev.fanout.internal.text.Strings;
import dev.fanout.internal.time.NanoClock;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The consecutive failures of one operation. One thread records them, and any thread may read them. */
public final class FailureStreak {
    /** {@code message} is that of the latest failure. */
    public record Streak(Duration duration, String message) {}

    private record State(long startNanos, String message) {}

    private final NanoClock clock;
    private volatile @Nullable State state;

    public FailureStreak(NanoClock clock) {
        this.clock = clock;
    }

    public void recordFailure(Throwable failure) {
        State previous = state;
        state = new State(
                previous == null ? clock.getNanos() : previous.startNanos(),
                Strings.abbreviate(String.valueOf(failure.getMessage()), 300));
    }

    public void recordSuccess() {
        state = null;
    }

    public Optional<Streak> findStreak() {
        return Optional.ofNullable(state)
                .map(current ->
                        new Streak(Duration.ofNanos(clock.getNanos() - current.startNanos()), current.message()));
    }
}
