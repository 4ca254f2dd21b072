package dev.fanout.producer.internal.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;

/** One reference-counted coordinator per awaited job, shared by all waiting threads. */
public final class SharedCoordinators {
    private record CountedCoordinator(RunCoordinator coordinator, AtomicInteger referenceCount) {}

    private final Function<String, RunCoordinator> coordinatorFactory;
    private final Map<String, CountedCoordinator> coordinatorsByJob = new HashMap<>();

    public SharedCoordinators(Function<String, RunCoordinator> coordinatorFactory) {
        this.coordinatorFactory = coordinatorFactory;
    }

    public synchronized void acquireCoordinator(String job) {
        coordinatorsByJob
                .computeIfAbsent(
                        job, name -> new CountedCoordinator(coordinatorFactory.apply(name), new AtomicInteger()))
                .referenceCount()
                .incrementAndGet();
    }

    public void releaseCoordinator(String job) {
        decrementReferenceCount(job).ifPresent(RunCoordinator::close);
    }

    private synchronized Optional<RunCoordinator> decrementReferenceCount(String job) {
        CountedCoordinator counted = requireNonNull(coordinatorsByJob.get(job));
        if (counted.referenceCount().decrementAndGet() > 0) {
            return Optional.empty();
        }
        coordinatorsByJob.remove(job);
        return Optional.of(counted.coordinator());
    }
}
