package dev.fanout.producer;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Job;
import dev.fanout.api.Servers;
import dev.fanout.api.UnreachableException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.producer.internal.coordinator.RunCoordinator;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.runtime.ProducerRuntime;
import dev.fanout.producer.internal.schedule.JobDirectoryWatcher;
import dev.fanout.producer.internal.schedule.LoadedSources;
import dev.fanout.producer.internal.schedule.RetentionCleaner;
import dev.fanout.store.cluster.RunNotificationListener;
import dev.fanout.store.job.JobSource;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Starts runs on their schedules and coordinates all runs: it plans them, publishes their task messages, ends them and
 * deletes expired ones. Any number of schedulers may run concurrently; each fire time starts at most one run.
 *
 * <pre>{@code
 * try (Scheduler scheduler = Scheduler.builder(servers).jobsIn(Path.of("jobs")).start()) {
 *     ...
 * }
 * }</pre>
 */
public final class Scheduler implements AutoCloseable {
    /** How long finished runs are kept by default. */
    public static final Duration DEFAULT_KEEP_RUNS = Duration.ofDays(14);

    private final ProducerRuntime runtime;
    private final RunCoordinator coordinator;
    private final RunNotificationListener notificationListener;
    private final List<PollingLoop> loops = new ArrayList<>();

    private Scheduler(Builder builder, ProducerRuntime runtime) {
        this.runtime = runtime;
        JobRegistry jobRegistry = runtime.createJobRegistry();
        for (Path directory : builder.directories) {
            JobDirectoryWatcher watcher = new JobDirectoryWatcher(jobRegistry, directory);
            watcher.syncDirectory();
            loops.add(PollingLoop.withFixedDelay(Duration.ofMillis(500), "job-files", watcher::runOnce));
            loops.add(new PollingLoop(
                    "cron-trigger", runtime.createCronTrigger(source -> source.isInDirectory(directory))));
        }
        LoadedSources loadedSources = new LoadedSources(jobRegistry);
        Set<JobSource> applicationSources = new HashSet<>();
        for (JobDefinition job : builder.jobs) {
            JobSource source = new JobSource.Application(job.name());
            loadedSources.recordLoaded(source, job);
            applicationSources.add(source);
        }
        if (!applicationSources.isEmpty()) {
            loops.add(PollingLoop.withFixedDelay(
                    LoadedSources.RENEWAL_INTERVAL, "job-heartbeats", loadedSources::renewIfDue));
            loops.add(new PollingLoop("cron-trigger", runtime.createCronTrigger(applicationSources::contains)));
        }
        RetentionCleaner cleaner = new RetentionCleaner(
                jobRegistry, runtime.createLifecycleService(), runtime.getTopicAdmin(), builder.keepRuns);
        loops.add(PollingLoop.withFixedDelay(Duration.ofMinutes(1), "retention", cleaner::deleteExpiredRuns));
        loops.add(PollingLoop.withFixedDelay(
                Duration.ofSeconds(1), "offset-resets", runtime.createReplayService()::replayOffsetResets));
        loops.forEach(PollingLoop::start);
        coordinator = runtime.startCoordinator(null);
        notificationListener = new RunNotificationListener(runtime.getDatabase(), job -> coordinator.wakeUp());
    }

    /** Returns a builder. A scheduler with no jobs of its own still coordinates all runs. */
    public static Builder builder(Servers servers) {
        return new Builder(servers);
    }

    /** Stops, and closes its connections. The next scheduler repeats any interrupted operation. */
    @Override
    public void close() {
        notificationListener.close();
        PollingLoop.closeAll(loops);
        coordinator.close();
        runtime.close();
    }

    /** Sets up a {@link Scheduler}. */
    public static final class Builder {
        private final Servers servers;
        private final List<Path> directories = new ArrayList<>();
        private final List<JobDefinition> jobs = new ArrayList<>();
        private Duration keepRuns = DEFAULT_KEEP_RUNS;

        private Builder(Servers servers) {
            this.servers = servers;
        }

        /**
         * Schedules the job files in {@code directory}, and reloads them when they change.
         *
         * @throws BadInputException if {@code directory} does not exist
         */
        public Builder jobsIn(Path directory) {
            JobFileParser.listJobFiles(directory);
            directories.add(directory.toAbsolutePath().normalize());
            return this;
        }

        /**
         * Schedules a job provided as YAML text. It cannot have {@code file} steps.
         *
         * @throws BadInputException if the job definition is invalid
         */
        public Builder job(String yaml) {
            JobDefinition job = JobFileParser.parse("the job", yaml);
            if (!job.listFileNames().isEmpty()) {
                throw new BadInputException("job " + job.name()
                        + " reads a file relative to its job file, so it must be loaded from a directory: use jobsIn");
            }
            jobs.add(job);
            return this;
        }

        /**
         * Defines a job that is written in Java, and schedules it if it has a schedule.
         *
         * @throws BadInputException if the job definition is invalid; the message names the step
         */
        public Builder job(Job<?> job) {
            jobs.add(JobFileParser.parse(job));
            return this;
        }

        /**
         * Sets how long finished runs are kept, by default 14 days. The topic's retention applies if it is longer.
         */
        public Builder keepRuns(Duration retention) {
            keepRuns = retention;
            return this;
        }

        /**
         * Connects and starts. Once started, the scheduler recovers from outages automatically.
         *
         * @throws UnreachableException if a server cannot be reached now
         */
        public Scheduler start() {
            KafkaClientFactory kafka = KafkaClientFactory.of(servers);
            kafka.requireReachable();
            kafka.validateProducerSettings();
            ProducerRuntime runtime = ProducerRuntime.open(servers);
            try {
                return new Scheduler(this, runtime);
            } catch (RuntimeException e) {
                runtime.close();
                throw e;
            }
        }
    }
}
