package dev.fanout.producer.internal.runtime;

import dev.fanout.api.Servers;
import dev.fanout.internal.kafka.Installation;
import dev.fanout.internal.kafka.KafkaClientFactory;
import dev.fanout.producer.internal.admin.AdminService;
import dev.fanout.producer.internal.admin.JobDeletionService;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.coordinator.RunCoordinator;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.lag.LagCalculator;
import dev.fanout.producer.internal.queue.EnqueueService;
import dev.fanout.producer.internal.replay.MessageRangeReader;
import dev.fanout.producer.internal.replay.ReplayService;
import dev.fanout.producer.internal.run.BackfillService;
import dev.fanout.producer.internal.run.RunLauncher;
import dev.fanout.producer.internal.run.RunLifecycleService;
import dev.fanout.producer.internal.run.TaskControlService;
import dev.fanout.producer.internal.schedule.CronTrigger;
import dev.fanout.producer.internal.topic.TopicAdmin;
import dev.fanout.store.cluster.InstallationLoader;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobSource;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The composition root of a {@code Client}, a {@code Scheduler} and a command. It owns the connections and creates the
 * services. Only those entry points may use it: a service names its dependencies in its constructor.
 */
public final class ProducerRuntime implements AutoCloseable {
    private final Database database;
    private final TopicAdmin topicAdmin;
    private final String installationId;
    private final DefinitionCache definitions = new DefinitionCache();

    private ProducerRuntime(Database database, KafkaClientFactory kafka, Installation installation) {
        this.database = database;
        this.topicAdmin = new TopicAdmin(kafka, installation);
        this.installationId = installation.id();
    }

    /** Connects to the database, and creates or migrates the schema.  Kafka is connected on first use. */
    public static ProducerRuntime open(Servers servers) {
        KafkaClientFactory kafka = KafkaClientFactory.of(servers);
        Database database = Database.open(servers.database());
        try {
            return new ProducerRuntime(database, kafka, InstallationLoader.loadInstallation(database, servers));
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    public Database getDatabase() {
        return database;
    }

    public TopicAdmin getTopicAdmin() {
        return topicAdmin;
    }

    /** {@code noticeConsumer} receives informational messages for the operator. */
    public AdminService createAdminService(Consumer<String> noticeConsumer) {
        return new AdminService(
                createJobRegistry(),
                createRunLauncher(),
                createLifecycleService(),
                new TaskControlService(database, definitions),
                new EnqueueService(database),
                createReplayService(),
                new BackfillService(database, createLifecycleService()),
                new JobDeletionService(database, topicAdmin),
                createReportService(),
                noticeConsumer);
    }

    public ReportService createReportService() {
        return new ReportService(database, definitions);
    }

    public LagCalculator createLagCalculator() {
        return new LagCalculator(database, createJobRegistry(), topicAdmin);
    }

    public JobRegistry createJobRegistry() {
        return new JobRegistry(database, definitions);
    }

    public RunLauncher createRunLauncher() {
        return new RunLauncher(database, definitions);
    }

    public RunLifecycleService createLifecycleService() {
        return new RunLifecycleService(database, definitions);
    }

    public ReplayService createReplayService() {
        return new ReplayService(
                database,
                createJobRegistry(),
                topicAdmin,
                new MessageRangeReader(topicAdmin, installationId),
                createLifecycleService());
    }

    public CronTrigger createCronTrigger(Predicate<JobSource> sourceFilter) {
        return new CronTrigger(database, definitions, sourceFilter);
    }

    /** Starts a coordinator for {@code job}, or for all jobs if it is null. */
    public RunCoordinator startCoordinator(@Nullable String job) {
        return new RunCoordinator(database, definitions, topicAdmin, installationId, job);
    }

    @Override
    public void close() {
        topicAdmin.close();
        database.close();
    }
}
