package dev.fanout.worker.internal.runtime;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.concurrent.PollingLoop;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.kafka.Installation;
import dev.fanout.internal.kafka.KafkaAdminClient;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.internal.kafka.TopicOwnershipGuard;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.store.cluster.Restriction;
import dev.fanout.store.cluster.RunNotificationListener;
import dev.fanout.store.cluster.WorkerJobState;
import dev.fanout.store.cluster.WorkerRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.outbox.UrgentTaskQueries;
import dev.fanout.store.replay.OffsetRange;
import dev.fanout.store.replay.OffsetResetRepository;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.task.PendingTask;
import dev.fanout.store.task.TaskLeaseRepository;
import dev.fanout.store.task.TaskRepository;
import dev.fanout.worker.internal.FatalErrorHandler;
import dev.fanout.worker.internal.WorkerCounters;
import dev.fanout.worker.internal.WorkerLimits;
import dev.fanout.worker.internal.balance.LoadBalancer;
import dev.fanout.worker.internal.consumer.DrainPolicy;
import dev.fanout.worker.internal.consumer.JobConsumer;
import dev.fanout.worker.internal.consumer.JobSubscription;
import dev.fanout.worker.internal.consumer.OffsetCommitter;
import dev.fanout.worker.internal.consumer.SubscriptionManager;
import dev.fanout.worker.internal.consumer.TaskDrainer;
import dev.fanout.worker.internal.consumer.TaskLoader;
import dev.fanout.worker.internal.consumer.UrgentTaskScanner;
import dev.fanout.worker.internal.dispatch.Dispatcher;
import dev.fanout.worker.internal.dispatch.JobQueue;
import dev.fanout.worker.internal.http.HttpRequestExecutor;
import dev.fanout.worker.internal.outcome.OutcomeStore;
import dev.fanout.worker.internal.outcome.OutcomeWriter;
import dev.fanout.worker.internal.pool.PoisonTaskDetector;
import dev.fanout.worker.internal.pool.RunningTaskMonitor;
import dev.fanout.worker.internal.pool.TaskThreadPool;
import dev.fanout.worker.internal.ratelimit.CircuitBreaker;
import dev.fanout.worker.internal.ratelimit.CircuitStates;
import dev.fanout.worker.internal.ratelimit.DistributedRateLimiter;
import dev.fanout.worker.internal.task.StepSourceRunner;
import dev.fanout.worker.internal.task.TaskRunner;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.GroupProtocol;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The composition root of a worker: it creates the components, starts their threads, and stops them in order. */
public final class WorkerRuntime implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(WorkerRuntime.class);
    private static final Duration REFRESH_INTERVAL = Duration.ofMillis(500);
    private static final int MAX_REPORTED_RESTRICTIONS = 100;

    private final String name = generateWorkerName();
    private final NanoClock clock = NanoClock.SYSTEM;
    private final FatalErrorHandler fatalErrorHandler = new FatalErrorHandler();
    private final WorkerCounters counters = new WorkerCounters();
    private final DefinitionCache definitions = new DefinitionCache();
    private final WorkerSettings settings;
    private final KafkaClientFactory kafka;
    private final GroupProtocol groupProtocol;
    private final Database database;
    private final Installation installation;
    private final KafkaAdminClient adminClient;
    private final TopicOwnershipGuard topicOwnershipGuard;
    private final Dispatcher dispatcher;
    private final DistributedRateLimiter rateLimiter;
    private final CircuitBreaker circuitBreaker;
    private final HttpRequestExecutor requestExecutor;
    private final TaskThreadPool pool;
    private final SubscriptionManager subscriptionManager;
    private final RunNotificationListener notificationListener;
    private final List<PollingLoop> loops;
    private boolean closed;

    /** Starts the worker, which then owns {@code database}. */
    public WorkerRuntime(
            WorkerSettings settings,
            KafkaClientFactory kafka,
            GroupProtocol groupProtocol,
            Database database,
            Installation installation) {
        this.settings = settings;
        this.kafka = kafka;
        this.groupProtocol = groupProtocol;
        this.database = database;
        this.installation = installation;
        adminClient = new KafkaAdminClient(kafka);
        topicOwnershipGuard = new TopicOwnershipGuard(adminClient, installation, Duration.ZERO);
        WorkerLimits limits = settings.limits();
        dispatcher = new Dispatcher(limits, clock);
        CircuitStates circuits = new CircuitStates(database, clock);
        rateLimiter = new DistributedRateLimiter(database, dispatcher, circuits, clock);
        circuitBreaker = new CircuitBreaker(circuits, database, dispatcher, clock);
        requestExecutor = new HttpRequestExecutor(
                settings.environment(),
                rateLimiter,
                limits.threads(),
                settings.maxBodyBytes(),
                InetAddress::getAllByName);
        TaskRunner taskRunner = new TaskRunner(
                new StepSourceRunner(settings.handlers(), requestExecutor, settings.environment()),
                rateLimiter,
                circuitBreaker,
                task -> database.query(sql -> TaskRepository.loadInput(sql, task)));
        PoisonTaskDetector poisonTaskDetector =
                new PoisonTaskDetector((task, crashCount) -> database.executeInTransaction(
                        transaction -> TaskRepository.updateCrashCount(transaction, task, crashCount)));
        pool = new TaskThreadPool(
                limits.threads(), dispatcher, taskRunner, poisonTaskDetector, fatalErrorHandler, clock);
        subscriptionManager = new SubscriptionManager(
                database,
                this::createSubscription,
                settings.handlers().keySet(),
                settings.jobFilter(),
                limits.maxOutage(),
                clock);
        loops = List.of(
                PollingLoop.withFixedDelay(REFRESH_INTERVAL, "rate-limits", () -> {
                    rateLimiter.refresh();
                    circuits.refreshStates(dispatcher.hasActiveJobs());
                    circuitBreaker.checkWaitingRuns();
                }),
                PollingLoop.withFixedDelay(REFRESH_INTERVAL, "subscriptions", this::refreshSubscriptions),
                PollingLoop.withFixedDelay(
                        REFRESH_INTERVAL,
                        "running-tasks",
                        new RunningTaskMonitor(name, database, dispatcher, pool, clock)::runOnce),
                PollingLoop.withFixedDelay(
                        Duration.ofSeconds(3),
                        "topic-ownership",
                        () -> subscriptionManager.leaveForeignTopics(topicOwnershipGuard)));

        pool.start();
        loops.forEach(PollingLoop::start);
        notificationListener = new RunNotificationListener(database, subscriptionManager::wakeUpConsumer);
        fatalErrorHandler.getReason().thenAccept(this::stopAfterFatalError);
    }

    private JobSubscription createSubscription(String job) {
        Consumer<byte[], byte[]> kafkaConsumer = kafka.createConsumer(
                groupProtocol,
                installation.getTopicName(job),
                installation.appendOwnerId(name),
                settings.limits().maxPollRecords());
        JobQueue jobQueue = dispatcher.createJobQueue();
        OutcomeStore store = new OutcomeStore(database, name);
        OutcomeWriter writer = new OutcomeWriter(
                job,
                jobQueue,
                outcomes -> database.getTransactionLimiter().runWithSlot(job, () -> store.storeOutcomes(outcomes)),
                counters,
                clock);
        DrainPolicy drainPolicy = new DrainPolicy(
                jobQueue, writer, fatalErrorHandler, settings.limits().maxOutage());
        JobConsumer consumer = new JobConsumer(
                installation.getTopicName(job),
                kafkaConsumer,
                jobQueue,
                new TaskLoader(job, installation.id(), jobQueue, this::loadPendingTasks, counters),
                new UrgentTaskScanner(
                        jobQueue,
                        (partitions, after, limit) ->
                                database.query(sql -> UrgentTaskQueries.getPage(sql, job, partitions, after, limit)),
                        clock),
                new OffsetCommitter(
                        job,
                        installation.getCommitMetadata(),
                        kafkaConsumer,
                        jobQueue.getConsumerControl(),
                        this::recordOffsetReset,
                        clock),
                new TaskDrainer(
                        job,
                        jobQueue.getConsumerControl(),
                        drainPolicy,
                        tasks -> database.execute(sql -> TaskLeaseRepository.leaseTasks(sql, tasks)),
                        clock),
                clock);
        LoadBalancer loadBalancer = new LoadBalancer(job, name, database, dispatcher, jobQueue, kafkaConsumer, clock);
        return new JobSubscription(
                job,
                jobQueue,
                writer,
                consumer,
                drainPolicy,
                () -> {
                    try {
                        consumer.runUntilStopped(
                                () -> topicOwnershipGuard.requireOwnership(job), loadBalancer::balanceIfDue);
                    } finally {
                        dispatcher.removeJobQueue(jobQueue);
                    }
                },
                fatalErrorHandler);
    }

    private List<PendingTask> loadPendingTasks(String job, long runId, List<Long> ids) {
        return database.query(sql -> RunRepository.findContext(sql, definitions, runId)
                .filter(run -> run.job().name().equals(job))
                .map(run -> TaskRepository.loadPendingTasks(sql, run, ids))
                .orElse(List.of()));
    }

    private void recordOffsetReset(String job, OffsetRange range) {
        database.execute(sql -> OffsetResetRepository.recordReset(sql, job, range));
    }

    /** Also stores the heartbeat, which reports the subscriptions. */
    private void refreshSubscriptions() {
        subscriptionManager.refresh();
        WorkerRepository.Report report = new WorkerRepository.Report(
                name,
                settings.limits().threads(),
                dispatcher.getRunningCount(),
                dispatcher.getBufferedCount(),
                subscriptionManager.listSubscribedJobs(),
                List.copyOf(settings.handlers().keySet()));
        List<WorkerJobState> jobStates = subscriptionManager.listJobStates();
        List<Restriction> restrictions = Stream.concat(
                        circuitBreaker.listRestrictions().stream(), rateLimiter.listRestrictions().stream())
                .limit(MAX_REPORTED_RESTRICTIONS)
                .toList();
        database.executeInTransaction(
                transaction -> WorkerRepository.saveHeartbeat(transaction, report, jobStates, restrictions));
    }

    public String getName() {
        return name;
    }

    public WorkerCounters getCounters() {
        return counters;
    }

    public int getRunningCount() {
        return dispatcher.getRunningCount();
    }

    public int getBufferedCount() {
        return dispatcher.getBufferedCount();
    }

    /** Returns the jobs for which this worker has assigned partitions. */
    public List<String> listActiveJobs() {
        return subscriptionManager.listActiveJobs();
    }

    public CompletionStage<String> getFailureReason() {
        return fatalErrorHandler.getReason();
    }

    private void stopAfterFatalError(String reason) {
        log.error("Worker {} is stopping after a fatal error: {}", name, reason);
        Threads.start("closer", this::close);
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        notificationListener.close();
        subscriptionManager.stopSubscriptions();
        // This ends any ownership check that a consumer thread is waiting for.
        adminClient.close();
        subscriptionManager.close();
        PollingLoop.closeAll(loops);
        pool.close();
        requestExecutor.close();
        try {
            database.execute(sql -> WorkerRepository.deregisterWorker(sql, name));
        } catch (UnreachableException e) {
            log.debug("Worker {} could not deregister", name, e);
        }
        database.close();
    }

    private static String generateWorkerName() {
        String host;
        try {
            host = InetAddress.getLocalHost()
                    .getHostName()
                    .replaceFirst("\\..*", "")
                    .replaceAll("[^\\w-]", "");
        } catch (UnknownHostException e) {
            host = "worker";
        }
        return "%s-%d-%04x"
                .formatted(
                        host,
                        ProcessHandle.current().pid(),
                        ThreadLocalRandom.current().nextInt(1 << 16));
    }
}
