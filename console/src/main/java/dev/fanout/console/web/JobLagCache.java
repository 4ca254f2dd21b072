package dev.fanout.console.web;

import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.concurrent.Throttle;
import dev.fanout.producer.internal.lag.JobLag;
import dev.fanout.producer.internal.lag.LagCalculator;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

/**
 * Caches job lag for console pages. A measurement counts every pending task and queries Kafka, which may be down, so it
 * runs on a dedicated pool and is shared by concurrent requests. On timeout, a page gets the previous value, if any.
 */
final class JobLagCache {
    private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(1);
    private static final Duration MAX_STALENESS = Duration.ofSeconds(30);
    private static final Duration WAIT_TIMEOUT = Duration.ofMillis(900);

    /** The latest measurement of a job, and the one in progress. */
    private static final class CacheEntry {
        volatile Optional<JobLag> lastMeasurement = Optional.empty();
        final Throttle refreshThrottle = new Throttle(REFRESH_INTERVAL);
        CompletableFuture<JobLag> pendingMeasurement = CompletableFuture.failedFuture(new TimeoutException());
    }

    private final LagCalculator lagCalculator;
    private final Map<String, CacheEntry> entries = new ConcurrentHashMap<>();
    private final ExecutorService executor =
            Executors.newFixedThreadPool(4, runnable -> Threads.create("lag", runnable));

    JobLagCache(LagCalculator lagCalculator) {
        this.lagCalculator = lagCalculator;
    }

    /** Measures synchronously, bypassing the cache, and propagates any exception. */
    JobLag measureLag(String job) {
        return lagCalculator.measureLag(job);
    }

    /** Returns lag by job name, omitting jobs that have no measurement when the wait times out. */
    Map<String, JobLag> getRecentLags(List<String> jobs) {
        CompletableFuture.allOf(jobs.stream().map(this::refreshEntry).toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> null)
                .completeOnTimeout(null, WAIT_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        return jobs.stream()
                .flatMap(job -> getEntry(job).lastMeasurement.stream())
                .collect(Collectors.toMap(JobLag::job, lag -> lag));
    }

    /** Forces a refresh of {@code job} on the next request, so that the page shows the effect of an action. */
    void expireEntry(String job) {
        getEntry(job).refreshThrottle.cancelDelay();
    }

    private CacheEntry getEntry(String job) {
        return entries.computeIfAbsent(job, unused -> new CacheEntry());
    }

    private synchronized CompletableFuture<JobLag> refreshEntry(String job) {
        CacheEntry entry = getEntry(job);
        long startNanos = System.nanoTime();
        if (entry.pendingMeasurement.isDone() && entry.refreshThrottle.hasDelayElapsed()) {
            if (entry.refreshThrottle.isOverdueBy(MAX_STALENESS)) {
                entry.lastMeasurement = Optional.empty();
            }
            entry.pendingMeasurement = CompletableFuture.supplyAsync(() -> measureLag(job), executor)
                    .whenComplete((lag, failure) -> {
                        entry.lastMeasurement = Optional.ofNullable(lag);
                        entry.refreshThrottle.startDelay(lag == null ? 0 : System.nanoTime() - startNanos);
                    });
        }
        return entry.pendingMeasurement;
    }
}
