package dev.fanout.producer.internal.coordinator;

import dev.fanout.internal.concurrent.IsolatedIteration;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.lag.LagCalculator;
import dev.fanout.producer.internal.outbox.ChangeFeedRelay;
import dev.fanout.producer.internal.outbox.OutboxReconciler;
import dev.fanout.producer.internal.outbox.OutboxRelay;
import dev.fanout.producer.internal.queue.InboxMover;
import dev.fanout.producer.internal.run.FanInService;
import dev.fanout.producer.internal.run.RunLifecycleService;
import dev.fanout.producer.internal.run.RunPlanner;
import dev.fanout.producer.internal.run.TaskControlService;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.report.BacklogQueries;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The background tasks that plan runs, move enqueued tasks, start fan-ins, relay and reconcile the outbox, end runs and
 * sample progress. A scheduler runs them for all jobs, and a caller that awaits a run runs them for that job.
 * Coordinators may run concurrently.
 */
public final class RunCoordinator implements AutoCloseable {
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(2);

    private final OutboxRelay relay;
    private final ChangeFeedRelay feedRelay;
    private final RunLifecycleLoop lifecycle;
    private final PollingLoop lifecycleLoop;
    private final PollingLoop queueLoop;
    private final List<PollingLoop> loops;

    /** Starts the background tasks for {@code job}, or for all jobs if it is null. */
    public RunCoordinator(
            Database database,
            DefinitionCache definitions,
            TopicAdmin topicAdmin,
            String installationId,
            @Nullable String job) {
        JobRegistry jobRegistry = new JobRegistry(database, definitions);
        relay = new OutboxRelay(database, jobRegistry, topicAdmin, installationId, job);
        feedRelay = new ChangeFeedRelay(database, topicAdmin, job);
        PollingLoop relayLoop = new PollingLoop("relay", relay);
        lifecycle = new RunLifecycleLoop(
                database,
                new RunPlanner(database, definitions),
                new RunLifecycleService(database, definitions),
                job,
                relayLoop::wakeUp);
        OutboxReconciler reconciler = new OutboxReconciler(database, jobRegistry, topicAdmin);
        LagCalculator lagCalculator = new LagCalculator(database, jobRegistry, topicAdmin);
        lifecycleLoop = new PollingLoop("runs", lifecycle);
        QueueLoop queue = new QueueLoop(
                database,
                new InboxMover(database, definitions),
                new TaskControlService(database, definitions),
                job,
                relayLoop::wakeUp);
        queueLoop = new PollingLoop("queue", queue);
        loops = List.of(
                lifecycleLoop,
                queueLoop,
                PollingLoop.withFixedDelay(CHECK_INTERVAL, "queue-maintenance", queue::runMaintenance),
                new PollingLoop(
                        "fan-in",
                        new FanInLoop(database, new FanInService(database, definitions), job, relayLoop::wakeUp)),
                relayLoop,
                new PollingLoop("change-feed", feedRelay),
                PollingLoop.withFixedDelay(
                        CHECK_INTERVAL,
                        "reconciler",
                        () -> IsolatedIteration.runForEach(
                                job == null ? jobRegistry.listNames() : List.of(job), reconciler::reconcileJob)),
                PollingLoop.withFixedDelay(
                        CHECK_INTERVAL,
                        "sampler",
                        () -> IsolatedIteration.runForEach(
                                database.query(sql -> BacklogQueries.listJobsWithActiveRuns(sql, job)),
                                lagCalculator::recordSample)));
        loops.forEach(PollingLoop::start);
    }

    /** Polls for new runs and enqueued tasks immediately. */
    public void wakeUp() {
        lifecycleLoop.wakeUp();
        queueLoop.wakeUp();
    }

    @Override
    public void close() {
        PollingLoop.closeAll(loops);
        lifecycle.close();
        relay.close();
        feedRelay.close();
    }
}
