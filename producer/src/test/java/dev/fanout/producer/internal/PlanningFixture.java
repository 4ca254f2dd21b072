package dev.fanout.producer.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.api.RunOptions;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.job.JobRegistry;
import dev.fanout.producer.internal.run.RunLauncher;
import dev.fanout.producer.internal.run.RunLifecycleService;
import dev.fanout.producer.internal.run.RunPlanner;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.testsupport.TestDatabase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import org.apache.commons.io.FileUtils;

/** Starts and plans runs on a database of its own, with no Kafka and no worker. */
public final class PlanningFixture implements AutoCloseable {
    public final String jobName = "job";

    private final TestDatabase testDatabase = new TestDatabase();
    private final Database database = Database.open(testDatabase.getUrl());
    private final DefinitionCache definitions = new DefinitionCache();
    private final Path directory = FileUtils.getTempDirectory().toPath().resolve("fanout-" + UUID.randomUUID());

    public Database getDatabase() {
        return database;
    }

    public JobRegistry createJobRegistry() {
        return new JobRegistry(database, definitions);
    }

    public RunLauncher createRunLauncher() {
        return new RunLauncher(database, definitions);
    }

    public RunPlanner createPlanner() {
        return new RunPlanner(database, definitions);
    }

    public RunLifecycleService createLifecycleService() {
        return new RunLifecycleService(database, definitions);
    }

    public ReportService createReportService() {
        return new ReportService(database, definitions);
    }

    public Path writeFile(String name, String text) {
        try {
            FileUtils.write(directory.resolve(name).toFile(), text, UTF_8);
            return directory.resolve(name);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Path writeJob(String yaml) {
        return writeFile("jobs/job.yaml", "name: " + jobName + "\n" + yaml);
    }

    public long startRun(Path jobFile) {
        return createRunLauncher()
                .startManualRun(JobFileParser.load(jobFile), jobFile, false, RunOptions.create())
                .id();
    }

    public void planRun(long runId) {
        createPlanner().planRun(runId);
    }

    public RunSummary getRun(long runId) {
        return createReportService().getRun(runId);
    }

    public RunSummary runJob(String yaml) {
        return runJob(writeJob(yaml));
    }

    /** Starts and plans a run, and ends it if it has no pending task. */
    public RunSummary runJob(Path jobFile) {
        long runId = startRun(jobFile);
        planRun(runId);
        return createLifecycleService().endRunIfComplete(runId).orElseGet(() -> getRun(runId));
    }

    public List<String> queryRows(String text) {
        return testDatabase.queryRows(text);
    }

    public long countRows(String fromClause) {
        return testDatabase.countRows(fromClause);
    }

    @Override
    public void close() throws SQLException {
        database.close();
        testDatabase.close();
        FileUtils.deleteQuietly(directory.toFile());
    }
}
