package dev.fanout.bench.workload;

import dev.fanout.bench.baseline.DbSchedulerBaseline;
import dev.fanout.bench.baseline.GraphileBaseline;
import dev.fanout.bench.baseline.JobRunrBaseline;
import dev.fanout.bench.baseline.KafkaBaseline;
import dev.fanout.bench.baseline.ScrapyBaseline;
import dev.fanout.bench.baseline.SharedThreadPoolBaseline;
import java.util.List;
import java.util.Locale;

/** A running system that accepts tasks. It stores each task's row in the table {@code page}. */
public interface SystemUnderTest extends AutoCloseable {
    /** The systems that can be benchmarked. */
    enum Name {
        FANOUT,
        PARALLEL_CONSUMER,
        DB_SCHEDULER,
        JOBRUNR,
        GRAPHILE,
        SHARE_GROUP,
        BATCHED_LOOP,
        SCRAPY,
        INCIDENT;

        public boolean supportsWorkload(Workload workload) {
            Workload.Variant variant = workload.variant();
            boolean usesQueueApi = variant == Workload.Variant.ENQUEUE || variant == Workload.Variant.ENQUEUE_ALL;
            boolean isPlainRun = variant != Workload.Variant.FETCH
                    && !variant.isEnqueued()
                    && workload.getFanInWidth() == 0
                    && !workload.name().equals("founding");
            return switch (this) {
                case FANOUT -> true;
                case SCRAPY -> variant == Workload.Variant.FETCH;
                case INCIDENT -> workload.name().equals("steady");
                case DB_SCHEDULER -> usesQueueApi || isPlainRun;
                case JOBRUNR, GRAPHILE ->
                    (usesQueueApi || workload.isQuick()) && workload.taskMillis() == 0 && workload.rowBytes() == 0;
                case PARALLEL_CONSUMER, SHARE_GROUP, BATCHED_LOOP -> isPlainRun;
            };
        }

        SystemUnderTest start(BenchmarkEnvironment environment, Workload workload) throws Exception {
            return switch (this) {
                case FANOUT -> new FanoutCluster(environment, workload.workerCount(), "");
                case PARALLEL_CONSUMER -> KafkaBaseline.startParallelConsumer(environment, workload);
                case DB_SCHEDULER -> new DbSchedulerBaseline(environment, workload);
                case JOBRUNR -> new JobRunrBaseline(environment, workload);
                case GRAPHILE -> new GraphileBaseline(environment, workload);
                case SHARE_GROUP -> KafkaBaseline.startShareGroup(environment, workload);
                case BATCHED_LOOP -> KafkaBaseline.startBatchedLoop(environment, workload);
                case SCRAPY -> new ScrapyBaseline(environment);
                case INCIDENT -> new SharedThreadPoolBaseline(environment);
            };
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** Returns true if the system's current configuration also applies to {@code workload}. */
    default boolean isConfiguredFor(Workload workload) {
        return true;
    }

    /** Returns true if the system runs on a JVM and needs JIT warm-up. */
    default boolean needsWarmUp() {
        return true;
    }

    /** Performs the setup that is excluded from the measured time. */
    default void prepareWorkload(Workload workload) throws Exception {}

    /** Submits the workload's tasks. */
    void submitTasks(Workload workload) throws Exception;

    /** Returns false while the workload is known to be incomplete, so that the row count query is skipped. */
    default boolean mayBeComplete() {
        return true;
    }

    List<Process> getWorkers();

    @Override
    void close();
}
