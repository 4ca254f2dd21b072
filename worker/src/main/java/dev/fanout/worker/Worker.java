package dev.fanout.worker;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Handler;
import dev.fanout.api.Servers;
import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.TaskTimeouts;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.internal.time.Durations;
import dev.fanout.store.cluster.InstallationLoader;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.task.Outcome;
import dev.fanout.worker.internal.WorkerCounters;
import dev.fanout.worker.internal.WorkerLimits;
import dev.fanout.worker.internal.runtime.WorkerRuntime;
import dev.fanout.worker.internal.runtime.WorkerSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.clients.consumer.GroupProtocol;

/**
 * Runs tasks on a fixed pool of its own threads, for every job whose handlers it has. It shares no thread and no
 * connection with the application that hosts it.
 *
 * <pre>{@code
 * try (Worker worker = Worker.builder(servers).handler(new InvoiceHandler(mailer)).start()) {
 *     ...
 * }
 * }</pre>
 */
public final class Worker implements AutoCloseable {
    /** The default size of the pool. */
    public static final int DEFAULT_THREADS = 10;

    /** The default of Kafka's {@code max.poll.records}. */
    public static final int DEFAULT_MAX_POLL_RECORDS = 200;

    /** The default limit of a response's body, in MiB. */
    public static final int DEFAULT_MAX_BODY_MIB = 32;

    /** The default duration of a PostgreSQL outage after which a worker releases its partitions. */
    public static final Duration DEFAULT_MAX_OUTAGE = Duration.ofMinutes(1);

    /**
     * A snapshot of a worker's state. Outcome counts are cumulative since the worker started.
     *
     * @param threads the thread pool size
     * @param running the number of running tasks
     * @param held the number of buffered task messages, including those of running tasks
     * @param buffer the maximum number of buffered task messages per job
     * @param jobs the jobs for which the worker has assigned partitions
     * @param succeeded attempts that succeeded or were skipped
     * @param retried attempts that failed and will be retried
     * @param dead attempts that failed permanently
     * @param handedOver tasks that load balancing reassigned to other workers
     * @param strayMessages messages that were not valid task messages for this installation
     */
    public record Status(
            int threads,
            int running,
            int held,
            int buffer,
            List<String> jobs,
            long succeeded,
            long retried,
            long dead,
            long handedOver,
            long strayMessages) {}

    private final WorkerLimits limits;
    private final WorkerRuntime runtime;

    private Worker(WorkerLimits limits, WorkerRuntime runtime) {
        this.limits = limits;
        this.runtime = runtime;
    }

    /** Returns a builder whose defaults are 10 threads, every job, and no handlers. */
    public static Builder builder(Servers servers) {
        return new Builder(servers);
    }

    /** Returns the worker name that appears in lag reports, task records and Kafka's tools. */
    public String name() {
        return runtime.getName();
    }

    /** Returns a snapshot of the worker's state. */
    public Status status() {
        WorkerCounters counters = runtime.getCounters();
        return new Status(
                limits.threads(),
                runtime.getRunningCount(),
                runtime.getBufferedCount(),
                limits.getBufferCapacity(),
                runtime.listActiveJobs(),
                counters.getOutcomeCount(Outcome.Kind.SUCCEEDED) + counters.getOutcomeCount(Outcome.Kind.SKIPPED),
                counters.getOutcomeCount(Outcome.Kind.RETRY),
                counters.getOutcomeCount(Outcome.Kind.DEAD) + counters.getOutcomeCount(Outcome.Kind.ABORTED),
                counters.getOutcomeCount(Outcome.Kind.REASSIGNED),
                counters.getInvalidMessageCount());
    }

    /**
     * Returns a stage that completes with the reason for a fatal error: half of the task threads are blocked in
     * handlers that ignore interruption, or a critical thread has terminated. The worker then closes itself, and the
     * process should be restarted.
     */
    public CompletionStage<String> failure() {
        return runtime.getFailureReason();
    }

    /**
     * Stops starting tasks, waits until the outcomes of started tasks are stored, and leaves all consumer groups. No
     * task is repeated.
     */
    @Override
    public void close() {
        runtime.close();
    }

    /** Sets up a {@link Worker}. A value that is out of range is a {@link BadInputException}. */
    public static final class Builder {
        private final Servers servers;
        private final Map<String, Handler> handlers = new HashMap<>();
        private final Set<String> jobs = new HashSet<>();
        private int threads = DEFAULT_THREADS;
        private int maxPollRecords = DEFAULT_MAX_POLL_RECORDS;
        private Duration maxOutage = DEFAULT_MAX_OUTAGE;
        private int maxBodyBytes = DEFAULT_MAX_BODY_MIB << 20;
        private Map<String, String> environment = System.getenv();

        private Builder(Servers servers) {
            this.servers = servers;
        }

        /** Adds a handler for the {@code java:} steps that name it. */
        public Builder handler(Handler handler) {
            if (handlers.putIfAbsent(handler.name(), handler) != null) {
                throw new BadInputException("two handlers are named " + handler.name());
            }
            return this;
        }

        /** Adds several handlers. */
        public Builder handlers(Collection<? extends Handler> additionalHandlers) {
            additionalHandlers.forEach(this::handler);
            return this;
        }

        /** Restricts the worker to job {@code name}. Call it repeatedly to allow several jobs. */
        public Builder job(String name) {
            jobs.add(name);
            return this;
        }

        /** Sets the size of the thread pool that all jobs share, from 1 to 1,000. */
        public Builder threads(int count) {
            threads = requireInRange("threads", count, 1_000);
            return this;
        }

        /** Sets Kafka's {@code max.poll.records}, from 1 to 10,000. A job's buffer holds ten polls. */
        public Builder maxPollRecords(int count) {
            maxPollRecords = requireInRange("max-poll-records", count, 10_000);
            return this;
        }

        /** Sets the maximum decompressed size of a response body, in MiB, from 1 to 1,024. */
        public Builder maxBodyMib(int mebibytes) {
            maxBodyBytes = requireInRange("max-body-mib", mebibytes, 1_024) << 20;
            return this;
        }

        /**
         * Sets the duration of a PostgreSQL outage after which the worker releases its partitions to workers that may
         * still be connected. It then discards unstored outcomes, as it does on shutdown, and rejoins when PostgreSQL
         * is reachable again.
         */
        public Builder maxOutage(Duration duration) {
            if (duration.compareTo(Duration.ofSeconds(1)) < 0 || duration.compareTo(TaskTimeouts.MAX_TIMEOUT) > 0) {
                throw new BadInputException("max-outage must be from 1s to 24h; found " + Durations.format(duration));
            }
            maxOutage = duration;
            return this;
        }

        /** Sets where {@code ${env.NAME}} and the proxy variables are read, instead of the process's environment. */
        public Builder environment(Map<String, String> variables) {
            environment = Map.copyOf(variables);
            return this;
        }

        /**
         * Connects and starts the worker, which recovers from later outages automatically.
         *
         * @throws UnreachableException if a server is unreachable at startup
         */
        public Worker start() {
            KafkaClientFactory kafka = KafkaClientFactory.of(servers);
            GroupProtocol protocol = kafka.negotiateGroupProtocol();
            WorkerLimits limits = new WorkerLimits(threads, maxPollRecords, maxOutage);
            WorkerSettings settings =
                    new WorkerSettings(limits, maxBodyBytes, Map.copyOf(handlers), Set.copyOf(jobs), environment);
            Database database = Database.open(servers.database());
            try {
                return new Worker(
                        limits,
                        new WorkerRuntime(
                                settings,
                                kafka,
                                protocol,
                                database,
                                InstallationLoader.loadInstallation(database, servers)));
            } catch (RuntimeException e) {
                database.close();
                throw e;
            }
        }

        private static int requireInRange(String setting, int value, int max) {
            if (value < 1 || value > max) {
                throw new BadInputException(setting + " must be from 1 to " + max + "; found " + value);
            }
            return value;
        }
    }
}
