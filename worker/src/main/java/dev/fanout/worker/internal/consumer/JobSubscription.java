package dev.fanout.worker.internal.consumer;

import dev.fanout.internal.concurrent.TaskTimeouts;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.store.cluster.StallCause;
import dev.fanout.store.cluster.WorkerJobState;
import dev.fanout.worker.internal.FatalErrorHandler;
import dev.fanout.worker.internal.dispatch.JobQueue;
import dev.fanout.worker.internal.outcome.OutcomeWriter;

/** A worker's membership in one job's consumer group: its consumer thread and its writer thread. Thread-safe. */
public final class JobSubscription {

    private final JobQueue jobQueue;
    private final OutcomeWriter writer;
    private final DrainPolicy drainPolicy;
    private final JobConsumer consumer;
    private final Thread consumerThread;
    private final Thread writerThread;

    /**
     * Creates the threads, which {@link #start} starts.
     *
     * @param consumerLoop runs {@code consumer} until {@code jobQueue} is stopped
     */
    public JobSubscription(
            String job,
            JobQueue jobQueue,
            OutcomeWriter writer,
            JobConsumer consumer,
            DrainPolicy drainPolicy,
            Runnable consumerLoop,
            FatalErrorHandler fatalErrorHandler) {
        this.jobQueue = jobQueue;
        this.writer = writer;
        this.consumer = consumer;
        this.drainPolicy = drainPolicy;
        this.writerThread = fatalErrorHandler.createCriticalThread("writer-" + job, writer::runUntilClosed);
        this.consumerThread =
                fatalErrorHandler.createCriticalThread("consumer-" + job, () -> runConsumer(consumerLoop));
    }

    void start() {
        writerThread.start();
        consumerThread.start();
    }

    private void runConsumer(Runnable consumerLoop) {
        try {
            consumerLoop.run();
        } finally {
            writer.close();
            writerThread.interrupt();
        }
    }

    /** Stopping this queue makes the consumer leave its group. */
    JobQueue getJobQueue() {
        return jobQueue;
    }

    WorkerJobState describeState(String job) {
        return writer.findFailureStreak()
                .map(streak -> WorkerJobState.blocked(
                        job, StallCause.STORE, "cannot store outcomes: " + streak.message(), streak.duration()))
                .or(() -> consumer.findFailureStreak()
                        .map(streak -> WorkerJobState.blocked(
                                job, StallCause.KAFKA, "cannot consume: " + streak.message(), streak.duration())))
                .orElseGet(() -> jobQueue.describeState(job));
    }

    boolean hasPartitions() {
        return consumer.hasPartitions();
    }

    boolean hasRecentAssignment() {
        return consumer.hasRecentAssignment();
    }

    boolean canStopImmediately() {
        return drainPolicy.canStopImmediately();
    }

    boolean isTerminated() {
        return !consumerThread.isAlive();
    }

    /** Waits until the outcomes of all started tasks are stored and the consumer has left the group. */
    void awaitTermination() {
        Threads.join(consumerThread, TaskTimeouts.MAX_DRAIN_TIME);
    }
}
