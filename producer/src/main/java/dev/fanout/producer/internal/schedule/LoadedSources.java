package dev.fanout.producer.internal.schedule;

import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.store.job.JobSource;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The sources that one scheduler has loaded. It renews their heartbeats, and takes a job over when the scheduler that last
 * defined it has stopped. Not thread-safe.
 */
public final class LoadedSources {
    /** A source stays live for four intervals. */
    public static final Duration RENEWAL_INTERVAL = Duration.ofSeconds(5);

    private static final Logger log = LoggerFactory.getLogger(LoadedSources.class);

    private record LoadedJob(long definitionId, JobDefinition definition) {}

    private final JobRegistry jobRegistry;

    /** A value is empty if the source has a load error. */
    private final Map<JobSource, Optional<LoadedJob>> jobsBySource = new HashMap<>();

    private long lastRenewalNanos = System.nanoTime();

    public LoadedSources(JobRegistry jobRegistry) {
        this.jobRegistry = jobRegistry;
    }

    public void recordLoaded(JobSource source, JobDefinition job) {
        jobsBySource.put(source, Optional.of(new LoadedJob(jobRegistry.recordLoaded(source, job), job)));
    }

    /** The source's last valid definition stays in use, so the source is still renewed. */
    void recordLoadError(JobSource source, String error) {
        jobRegistry.recordLoadError(source, error);
        jobsBySource.put(source, Optional.empty());
    }

    void recordRemoved(JobSource source) {
        jobRegistry.recordRemoved(source);

        jobsBySource.remove(source);
    }

    public void renewIfDue() {
        if (!NanoClock.SYSTEM.hasElapsed(lastRenewalNanos, RENEWAL_INTERVAL)) {
            return;
        }
        lastRenewalNanos = System.nanoTime();
        Map<JobSource, Optional<Long>> definitionIds = new HashMap<>();
        jobsBySource.forEach((source, job) -> definitionIds.put(source, job.map(LoadedJob::definitionId)));
        for (JobSource source : jobRegistry.renewSources(definitionIds)) {
            JobDefinition job =
                    requireNonNull(jobsBySource.get(source)).orElseThrow().definition();
            recordLoaded(source, job);
            log.info("Took over job {}, because no running scheduler has its previous definition", job.name());
        }
    }
}
