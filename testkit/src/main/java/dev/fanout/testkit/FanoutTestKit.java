package dev.fanout.testkit;

import static java.util.Objects.requireNonNull;

import dev.fanout.api.Job;
import dev.fanout.api.Servers;
import dev.fanout.embedded.EmbeddedCluster;
import dev.fanout.embedded.TemporaryCluster;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.internal.time.Durations;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.producer.Client;
import dev.fanout.producer.Scheduler;
import dev.fanout.store.inbox.InboxRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.report.BacklogQueries;
import dev.fanout.store.sink.JdbcJsonMapper;
import dev.fanout.store.sink.UserSqlExecutor;
import dev.fanout.worker.Worker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A JUnit 5 extension with Kafka and PostgreSQL. The servers start once for each JVM and need no Docker. An instance field gives each test an empty database and its own topics, and a static field gives those to the test class.
 *
 * <pre>{@code
 * fanout.start(invoices);
 * fanout.getClient().enqueue(invoices, order);
 * fanout.awaitIdle();
 * }</pre>
 */
public final class FanoutTestKit implements BeforeAllCallback, AfterEachCallback, AfterAllCallback, AutoCloseable {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(1);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    private final Supplier<Servers> serversFactory;
    private final Deque<Runnable> closeActions = new ArrayDeque<>();
    private @Nullable Servers servers;
    private @Nullable Database database;
    private @Nullable Client client;
    private boolean isClassScoped;

    /** Creates an extension on the embedded servers. */
    public FanoutTestKit() {
        this(FanoutTestKit::createInstallation);
    }

    /** Creates an extension on other servers. {@code serversFactory} is called on first use. */
    public FanoutTestKit(Supplier<Servers> serversFactory) {
        this.serversFactory = serversFactory;
    }

    /** The database is kept until the JVM exits, because a cached Spring context may still use it. */
    private static Servers createInstallation() {
        EmbeddedCluster cluster = TemporaryCluster.getSharedCluster();
        String name = "test_" + UUID.randomUUID().toString().substring(0, 8);
        try (Database adminDatabase = Database.open(cluster.getServers().database())) {
            new UserSqlExecutor(adminDatabase)
                    .execute("create database " + name, JdbcJsonMapper.createObjectHandler(row -> {}));
        }
        return Servers.of(
                        cluster.getServers().kafka(),
                        requireNonNull(cluster.getEnvironment().get("FANOUT_DB"))
                                .replace("/postgres?", "/" + name + "?"))
                .withKafkaProperties(cluster.getServers().kafkaProperties())
                .withTopicPrefix(name.replace('_', '-') + ".");
    }

    /** Returns the settings of this test's servers. For the embedded ones, the database's URL is a JDBC URL. */
    public synchronized Servers getServers() {
        servers = servers == null ? serversFactory.get() : servers;
        return servers;
    }

    /** Returns a client, which is closed after the test. */
    public synchronized Client getClient() {
        if (client == null) {
            client = Client.connect(getServers());
            closeActions.push(client::close);
        }
        return client;
    }

    private synchronized Database getDatabase() {
        if (database == null) {
            database = Database.open(getServers().database());
            closeActions.push(database::close);
        }
        return database;
    }

    /** Starts a scheduler and a worker for {@code jobs}, which are closed after the test. */
    public synchronized void start(Job<?>... jobs) {
        Scheduler.Builder scheduler = Scheduler.builder(getServers());
        Worker.Builder worker = Worker.builder(getServers());
        for (Job<?> job : jobs) {
            scheduler.job(job);
            worker.handlers(job.handlers());
        }
        closeActions.push(scheduler.start()::close);
        closeActions.push(worker.start()::close);
    }

    /**
     * Points a Spring Boot application at this test's servers. Call it with {@code registry::add} from a
     * {@code DynamicPropertySource} method.
     */
    public void registerSpringProperties(BiConsumer<String, Supplier<Object>> registry) {
        Servers settings = getServers();
        registry.accept("spring.datasource.url", settings::database);
        registry.accept("fanout.db", settings::database);
        registry.accept("fanout.kafka", settings::kafka);
        settings.topicPrefix().ifPresent(prefix -> registry.accept("fanout.topic-prefix", () -> prefix));
        settings.kafkaProperties()
                .forEach((name, value) -> registry.accept("fanout.kafka-properties[" + name + "]", () -> value));
    }

    /** As {@link #awaitIdle(Duration)}, with a timeout of one minute. */
    public void awaitIdle() {
        awaitIdle(DEFAULT_TIMEOUT);
    }

    /**
     * Waits until every due task has ended, with its retries and its children. It does not wait for scheduled tasks.
     *
     * @throws AssertionError after {@code timeout}, with the unfinished work and its last errors
     */
    public void awaitIdle(Duration timeout) {
        long startNanos = System.nanoTime();
        while (true) {
            List<String> unfinishedWork = getDatabase().query(BacklogQueries::describeUnfinishedWork);
            if (unfinishedWork.isEmpty()) {
                return;
            }
            if (NanoClock.SYSTEM.hasElapsed(startNanos, timeout) || !Threads.sleep(POLL_INTERVAL)) {
                throw new AssertionError("Fanout is not idle after " + Durations.format(timeout) + ": "
                        + String.join("; ", unfinishedWork));
            }
        }
    }

    /** Makes every scheduled task, and every retry that waits for its backoff, due now. */
    public void makeScheduledTasksDue() {
        getDatabase().execute(InboxRepository::makeAllTasksDue);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        isClassScoped = true;
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (!isClassScoped) {
            close();
        }
    }

    @Override
    public void afterAll(ExtensionContext context) {
        close();
    }

    /** Stops what this extension has started. JUnit calls it. */
    @Override
    public synchronized void close() {
        while (!closeActions.isEmpty()) {
            closeActions.pop().run();
        }
        servers = null;
        database = null;
        client = null;
    }
}
