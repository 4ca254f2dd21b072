package dev.fanout.producer;

import dev.fanout.api.BackfillOptions;
import dev.fanout.api.BackfillSummary;
import dev.fanout.api.BadInputException;
import dev.fanout.api.EnqueueOptions;
import dev.fanout.api.Job;
import dev.fanout.api.PayloadCodec;
import dev.fanout.api.RunOptions;
import dev.fanout.api.RunSummary;
import dev.fanout.api.Servers;
import dev.fanout.api.TaskDetails;
import dev.fanout.api.UnreachableException;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.time.Durations;
import dev.fanout.producer.internal.admin.AdminService;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.coordinator.RunCompletionPoller;
import dev.fanout.producer.internal.coordinator.SharedCoordinators;
import dev.fanout.producer.internal.queue.EnqueueBatcher;
import dev.fanout.producer.internal.queue.EnqueueService;
import dev.fanout.producer.internal.replay.ReplaySelection;
import dev.fanout.producer.internal.replay.ReplayService;
import dev.fanout.producer.internal.runtime.ProducerRuntime;
import dev.fanout.store.inbox.NewTask;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Enqueues tasks and starts runs from an application. Thread-safe; it has its own connections and threads.
 *
 * <pre>{@code
 * client.define(yaml);
 * long run = client.start(connection, "invoices", orders); // inside the application's transaction
 * connection.commit();
 * RunSummary summary = client.await(run, Duration.ofMinutes(5));
 * }</pre>
 *
 * <p>Every method throws {@link BadInputException} for an unknown job or run, and {@link UnreachableException} if the
 * database cannot be reached.
 */
public final class Client implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Client.class);

    private final ProducerRuntime runtime;
    private final AdminService adminService;
    private final ReportService reportService;
    private final SharedCoordinators coordinators;
    private final EnqueueService enqueueService;
    private final EnqueueBatcher batcher;
    private final PayloadCodec codec;

    private Client(Servers servers, PayloadCodec codec) {
        this.codec = codec;
        runtime = ProducerRuntime.open(servers);
        enqueueService = new EnqueueService(runtime.getDatabase());
        batcher = new EnqueueBatcher(runtime.getDatabase());
        adminService = runtime.createAdminService(log::info);
        reportService = runtime.createReportService();
        coordinators = new SharedCoordinators(runtime::startCoordinator);
    }

    /** Connects to the database, and creates or migrates the schema. Kafka is needed only to await or replay. */
    public static Client connect(Servers servers) {
        return connect(servers, PayloadCodec.getDefault());
    }

    /** As {@link #connect(Servers)}, with the codec that serializes enqueued payloads. */
    public static Client connect(Servers servers, PayloadCodec codec) {
        return new Client(servers, codec);
    }

    /** Makes YAML text the current definition of its job, and returns the job's name. It schedules nothing. */
    public String define(String yaml) {
        JobDefinition job = JobFileParser.parse("the job", yaml);
        adminService.defineJob(job, null);
        return job.name();
    }

    /** As {@link #define(String)}, for a job that is written in Java. */
    public String define(Job<?> job) {
        adminService.defineJob(JobFileParser.parse(job), null);
        return job.name();
    }

    /** As {@link #enqueue(String, Object)}, with a payload of the job's type. */
    public <P> long enqueue(Job<P> job, P payload) {
        return enqueue(job.name(), payload);
    }

    /** As {@link #enqueue(String, Object, EnqueueOptions)}, with a payload of the job's type. */
    public <P> long enqueue(Job<P> job, P payload, EnqueueOptions options) {
        return enqueue(job.name(), payload, options);
    }

    /** As {@link #enqueue(Connection, String, Object)}, with a payload of the job's type. */
    public <P> long enqueue(Connection connection, Job<P> job, P payload) {
        return enqueue(connection, job.name(), payload);
    }

    /** As {@link #enqueue(Connection, String, Object, EnqueueOptions)}, with a payload of the job's type. */
    public <P> long enqueue(Connection connection, Job<P> job, P payload, EnqueueOptions options) {
        return enqueue(connection, job.name(), payload, options);
    }

    /** Enqueues one task that is due now. See {@link #enqueue(String, Object, EnqueueOptions)}. */
    public long enqueue(String job, Object payload) {
        return enqueue(job, payload, EnqueueOptions.create());
    }

    /**
     * Enqueues one task, and returns its id when it is committed. Concurrent calls share a commit. After an
     * {@link UnreachableException} the task may exist, so use a key if you repeat the call.
     *
     * @param job a job that has been defined, and has a {@code queue} step
     * @param payload serialized to at most 1 MiB of JSON
     * @throws BadInputException if the job, the payload or an option is rejected; nothing is enqueued
     */
    public long enqueue(String job, Object payload, EnqueueOptions options) {
        return batcher.enqueueTask(createTask(job, payload, options));
    }

    /** Enqueues one task that is due now. See {@link #enqueue(Connection, String, Object, EnqueueOptions)}. */
    public long enqueue(Connection connection, String job, Object payload) {
        return enqueue(connection, job, payload, EnqueueOptions.create());
    }

    /**
     * Enqueues one task in the application's transaction: if that rolls back, the task does not exist. A task that the
     * database rejects aborts the transaction, like any failed statement.
     *
     * @param connection to Fanout's database; it is neither committed nor closed
     */
    public long enqueue(Connection connection, String job, Object payload, EnqueueOptions options) {
        return enqueueService
                .enqueueTasks(connection, List.of(createTask(job, payload, options)))
                .get(0);
    }

    /** Enqueues one task that is due now. See {@link #enqueueAsync(String, Object, EnqueueOptions)}. */
    public CompletableFuture<Long> enqueueAsync(String job, Object payload) {
        return enqueueAsync(job, payload, EnqueueOptions.create());
    }

    /**
     * Enqueues one task, and returns a future that completes with its id at the commit. The call blocks while about 8
     * MiB of earlier calls are not committed.
     */
    public CompletableFuture<Long> enqueueAsync(String job, Object payload, EnqueueOptions options) {
        return batcher.enqueueAsync(createTask(job, payload, options));
    }

    /** Enqueues a task for each of {@code payloads} in one transaction, and returns their ids in order. */
    public List<Long> enqueueAll(String job, Iterable<?> payloads) {
        return enqueueAll(job, payloads, payload -> EnqueueOptions.create());
    }

    /** As {@link #enqueueAll(String, Iterable)}, with each payload's options. */
    public <T> List<Long> enqueueAll(String job, Iterable<T> payloads, Function<? super T, EnqueueOptions> options) {
        return enqueueService.enqueueTasks(streamTasks(job, payloads, options).iterator());
    }

    /** As {@link #enqueueAll(String, Iterable)}, in the application's transaction. */
    public List<Long> enqueueAll(Connection connection, String job, Iterable<?> payloads) {
        return enqueueAll(connection, job, payloads, payload -> EnqueueOptions.create());
    }

    /** As {@link #enqueueAll(String, Iterable, Function)}, in the application's transaction. */
    public <T> List<Long> enqueueAll(
            Connection connection, String job, Iterable<T> payloads, Function<? super T, EnqueueOptions> options) {
        return enqueueService.enqueueTasks(
                connection, streamTasks(job, payloads, options).toList());
    }

    private <T> Stream<NewTask> streamTasks(
            String job, Iterable<T> payloads, Function<? super T, EnqueueOptions> options) {
        return StreamSupport.stream(payloads.spliterator(), false)
                .map(payload -> createTask(job, payload, options.apply(payload)));
    }

    private NewTask createTask(String job, Object payload, EnqueueOptions options) {
        if (payload == null) {
            throw new BadInputException("the payload is null; for a task without data, pass Map.of()");
        }
        try {
            return new NewTask(job, codec.serialize(payload), options);
        } catch (IllegalArgumentException e) {
            throw new BadInputException("the payload cannot be serialized to JSON: " + e.getMessage(), e);
        }
    }

    /** Returns a task with its failed attempts. */
    public TaskDetails getTask(long id) {
        return reportService.getTaskDetails(id);
    }

    /** Returns the task that was enqueued with {@code key}, if it is retained. */
    public Optional<TaskDetails> findTask(String job, String key) {
        return reportService.findTaskId(job, key).map(this::getTask);
    }

    /**
     * Returns up to {@code limit} tasks of a run whose input satisfies the jq expression {@code where}, such as
     * {@code $order.id == 7}.
     */
    public List<TaskDetails> searchTasks(long runId, String where, int limit) {
        return reportService.searchTasks(runId, null, where, 0, limit, Long.MAX_VALUE).tasks().stream()
                .map(task -> getTask(task.id()))
                .toList();
    }

    /** Returns up to {@code limit} scheduled tasks, in the order in which they become due. */
    public List<TaskDetails> listScheduledTasks(String job, int limit) {
        return reportService.listScheduledTasks(job, limit);
    }

    /**
     * Runs a dead, cancelled or scheduled task now, ahead of the backlog. Any other state is a
     * {@link BadInputException}.
     */
    public void retryTask(long id) {
        adminService.retryTask(id);
    }

    /** As {@link #retryTask(long)}, for the task with {@code key}. */
    public void retryTask(String job, String key) {
        retryTask(reportService.getTaskId(job, key));
    }

    /**
     * Cancels a task. If it is running, its handler is interrupted within two seconds, and its outcome is discarded.
     *
     * @return false if the task has ended already
     */
    public boolean cancelTask(long id) {
        return adminService.tryCancelTask(id);
    }

    /** As {@link #cancelTask(long)}, for the task with {@code key}. Also returns false if there is no such task. */
    public boolean cancelTask(String job, String key) {
        return reportService.findTaskId(job, key).map(this::cancelTask).orElse(false);
    }

    /** Cancels a task if the application's transaction commits, unless the task has ended by then. */
    public void cancelTask(Connection connection, long id) {
        enqueueService.requestCancel(connection, id);
    }

    /** As {@link #cancelTask(Connection, long)}, for the task with {@code key}. Returns false if there is no such task. */
    public boolean cancelTask(Connection connection, String job, String key) {
        return enqueueService.requestCancel(connection, job, key);
    }

    /** Starts a run of a job file, as {@code fanout run --detach} does, and returns its id. */
    public long start(Path jobFile) {
        return start(jobFile, RunOptions.create());
    }

    /** As {@link #start(Path)}, with parameters, times or a priority. */
    public long start(Path jobFile, RunOptions options) {
        return adminService.startRun(JobFileParser.load(jobFile), jobFile, false, options);
    }

    /**
     * Starts a run of a job that has been defined, and returns its id. If a manual run with the same definition and
     * options is active, it returns the id of that run.
     */
    public long start(String job) {
        return start(job, RunOptions.create());
    }

    /** As {@link #start(String)}, with parameters, times or a priority. */
    public long start(String job, RunOptions options) {
        return adminService.startRun(job, options);
    }

    /**
     * Starts a run of the application's own rows, inside its own transaction: if that rolls back, no run and no task
     * exists. The run has no hooks, and is never {@code $run.previous}.
     *
     * @param connection to Fanout's database, with auto-commit off; it is neither committed nor closed
     * @param job a job that has been defined
     * @param rows the rows that replace the first step; iterated once, and serialized to JSON by Jackson
     * @return the run's id
     */
    public long start(Connection connection, String job, Iterable<?> rows) {
        return start(connection, job, rows, RunOptions.create());
    }

    /** As {@link #start(Connection, String, Iterable)}, with parameters, times or a priority. */
    public long start(Connection connection, String job, Iterable<?> rows, RunOptions options) {
        return adminService.startRunFromRows(connection, job, rows, options);
    }

    /** As {@link #start(Connection, String, Iterable)}, in a transaction of its own. */
    public long start(String job, Iterable<?> rows) {
        return start(job, rows, RunOptions.create());
    }

    /** As {@link #start(String, Iterable)}, with parameters, times or a priority. */
    public long start(String job, Iterable<?> rows, RunOptions options) {
        return adminService.startRunFromRows(job, rows, options);
    }

    /**
     * Starts one run for each fire time in a range that has not succeeded, and returns without waiting. If the same
     * backfill is active, it returns that one.
     */
    public BackfillSummary backfill(String job, BackfillOptions options) {
        return adminService.startBackfill(job, options, false);
    }

    /** Returns the fire times that {@link #backfill} would run, and starts nothing. */
    public BackfillSummary previewBackfill(String job, BackfillOptions options) {
        return adminService.startBackfill(job, options, true);
    }

    /** Returns the progress of a job's latest backfill. */
    public Optional<BackfillSummary> findBackfill(String job) {
        return reportService.findBackfill(job);
    }

    /** Cancels a job's active backfill, with its active runs. */
    public BackfillSummary cancelBackfill(String job) {
        return adminService.cancelBackfill(job);
    }

    /** Returns the current status of a run. */
    public RunSummary run(long id) {
        return reportService.getRun(id);
    }

    /** Stops a run. Its pending tasks are cancelled, and saved rows are kept. */
    public RunSummary cancel(long id) {
        return adminService.cancelRun(id);
    }

    /**
     * Runs a failed run's dead and aborted tasks again, with the job's current definition.
     *
     * @return the number of tasks that are pending again
     */
    public long retry(long id) {
        return adminService.retryRun(id);
    }

    /**
     * Discards the dead tasks of a run that has ended. The run stays failed, and can then be cleaned up.
     *
     * @return the number of dismissed tasks
     */
    public long dismiss(long id) {
        return adminService.dismissDeadTasks(id);
    }

    /**
     * Stops starting a job's tasks and scheduled runs, on every worker and scheduler, within a second. Running tasks
     * finish.
     */
    public void pause(String job) {
        adminService.setPaused(job, true);
    }

    /** Resumes a paused job. */
    public void resume(String job) {
        adminService.setPaused(job, false);
    }

    /**
     * Runs the tasks whose messages were published from {@code since} until just before {@code until} once more.
     *
     * @return the id of the replay's run, or empty if the range contains no task
     */
    public OptionalLong replay(String job, Instant since, Instant until) {
        return startReplay(job, new ReplaySelection.Times(null, since, until));
    }

    /**
     * Runs the tasks at the offsets from {@code fromOffset} until just before {@code toOffset} of a partition once more.
     *
     * @return the id of the replay's run, or empty if the range contains no task
     */
    public OptionalLong replay(String job, int partition, long fromOffset, long toOffset) {
        return startReplay(job, new ReplaySelection.Offsets(partition, fromOffset, toOffset));
    }

    private OptionalLong startReplay(String job, ReplaySelection selection) {
        ReplayService.Replay replay = adminService.startReplay(job, selection);
        replay.unavailable()
                .forEach(range -> log.warn("Part of the range to replay is no longer available: {}", range));
        return replay.run() == null ? OptionalLong.empty() : OptionalLong.of(replay.run());
    }

    /**
     * Waits until a run and its hook have ended, retrying during outages. Meanwhile it plans, publishes and ends the
     * job's runs, so a worker is needed but no scheduler.
     *
     * @return the run's final summary, whether or not it succeeded
     * @throws TimeoutException if it is still running after {@code timeout}; the run is not cancelled
     */
    public RunSummary await(long id, Duration timeout) throws InterruptedException, TimeoutException {
        long start = System.nanoTime();
        RunCompletionPoller poller = new RunCompletionPoller(runtime.getDatabase(), id);
        String job = poller.getRun().job();
        coordinators.acquireCoordinator(job);
        try {
            while (!poller.pollCompletion()) {
                if (Duration.ofNanos(System.nanoTime() - start).compareTo(timeout) > 0) {
                    throw new TimeoutException("run " + id + " has not ended after " + Durations.format(timeout));
                }
            }
            return poller.getRun();
        } finally {
            coordinators.releaseCoordinator(job);
        }
    }

    /** Commits the tasks of {@code enqueueAsync}, and closes its connections. Active runs continue. */
    @Override
    public void close() {
        batcher.close();
        runtime.close();
    }
}
