package dev.fanout.worker.internal.outcome;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.Priority;
import dev.fanout.api.RunSummary;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.dsl.step.StepOutput;
import dev.fanout.internal.json.Json;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.job.JobRepository;
import dev.fanout.store.job.JobSource;
import dev.fanout.store.report.TaskQueries;
import dev.fanout.store.run.RunCause;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunUpdates;
import dev.fanout.store.task.Outcome;
import dev.fanout.store.task.PendingTask;
import dev.fanout.store.task.StepOutputWriter;
import dev.fanout.store.task.TaskRepository;
import dev.fanout.testsupport.TestDatabase;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OutcomeStoreTest {
    @AutoClose
    private final TestDatabase testDatabase = new TestDatabase();

    @AutoClose
    private final Database database = Database.open(testDatabase.getUrl());

    private final DefinitionCache definitions = new DefinitionCache();
    private final OutcomeStore store = new OutcomeStore(database, "worker");

    /** Deletes all rows, and makes the sequences issue their ids again, as a failover to a lagging standby can. */
    @BeforeEach
    void truncateTables() {
        database.execute(sql -> sql.createStatement(
                        "truncate fanout.task, fanout.outbox, fanout.definition restart identity cascade")
                .execute());
    }

    /** Inserts run 1 with task 1. */
    private PendingTask insertTask(String handler) {
        JobDefinition job = JobFileParser.parse(
                "job", "name: job\nsteps: [{each: a, java: %s}, {each: b, java: b}]".formatted(handler));
        database.executeInTransaction(transaction -> {
            long runId = RunUpdates.insertRun(
                    transaction,
                    "job",
                    JobRepository.setCurrentDefinition(transaction, job, JobSource.of(job, null)),
                    RunCause.MANUAL,
                    Priority.NORMAL,
                    Json.createObject().put("time", Instant.EPOCH.toString()));
            RunCounters counters = new RunCounters();
            StepOutputWriter writer = new StepOutputWriter(
                    transaction,
                    RunRepository.findContext(transaction, definitions, runId).orElseThrow(),
                    rows -> {},
                    counters);
            writer.addEntry(new StepOutput.ChildTask(job.steps().getFirstStep(), "{}", "", false));
            writer.flush();
            counters.writeDeltas(transaction, runId);
        });
        return loadTask();
    }

    private PendingTask loadTask() {
        return database.query(sql -> TaskRepository.loadPendingTasks(
                        sql, RunRepository.findContext(sql, definitions, 1).orElseThrow(), List.of(1L)))
                .get(0);
    }

    private static Outcome createSuccessWithChild(PendingTask task) {
        StepOutput output = new StepOutput();
        output.add(new StepOutput.ChildTask(task.run().steps().findStep("b"), "{}", "", false));
        return Outcome.succeeded(task, output, 0);
    }

    private void storeRetry(PendingTask task) {
        store.storeOutcomes(
                List.of(Outcome.retry(task, Failure.retryable(ErrorCode.HANDLER, "first"), Duration.ZERO, 0)));
    }

    private String formatCounts() {
        RunSummary run = database.query(sql -> RunRepository.getRun(sql, 1));
        return "%d total, %d pending, %d succeeded, %d retried"
                .formatted(run.total(), run.pending(), run.succeeded(), run.retries());
    }

    @Test
    void outcomeOfStaleGenerationIsIgnored() {
        PendingTask task = insertTask("a");
        storeRetry(task);

        store.storeOutcomes(List.of(createSuccessWithChild(task)));

        assertThat(formatCounts()).isEqualTo("1 total, 1 pending, 0 succeeded, 1 retried");
    }

    @Test
    void repeatedOutcomeIsStoredOnce() {
        PendingTask staleTask = insertTask("a");
        storeRetry(staleTask);
        PendingTask task = loadTask();

        store.storeOutcomes(List.of(createSuccessWithChild(staleTask), createSuccessWithChild(task)));
        store.storeOutcomes(List.of(createSuccessWithChild(task)));

        assertThat(formatCounts()).isEqualTo("2 total, 1 pending, 1 succeeded, 1 retried");
    }

    @Test
    void reassignmentKeepsLastErrorAndAttemptCount() {
        storeRetry(insertTask("a"));

        store.storeOutcomes(List.of(Outcome.reassigned(loadTask(), 0)));

        TaskQueries.TaskSummary task = database.query(sql -> TaskQueries.getTask(sql, 1, 1));
        assertThat(task)
                .extracting(TaskQueries.TaskSummary::error, TaskQueries.TaskSummary::attempts)
                .containsExactly("first", 1);
    }

    @Test
    void reusedIdsDoNotAcceptLostTasksOutcome() {
        PendingTask lostTask = insertTask("lost");
        truncateTables();
        PendingTask currentTask = insertTask("current");

        store.storeOutcomes(List.of(Outcome.skipped(lostTask, 0)));

        assertThat(currentTask.run().job().text()).contains("current");
        assertThat(loadTask().id()).isEqualTo(lostTask.id());
        assertThat(formatCounts()).isEqualTo("1 total, 1 pending, 0 succeeded, 0 retried");
    }
}
