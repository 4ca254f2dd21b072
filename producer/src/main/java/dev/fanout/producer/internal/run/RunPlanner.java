package dev.fanout.producer.internal.run;

import dev.fanout.dsl.content.ContentFormat;
import dev.fanout.dsl.content.ContentReader;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.model.Step;
import dev.fanout.dsl.step.EvaluationRules;
import dev.fanout.dsl.step.RowLimit;
import dev.fanout.dsl.step.StepDriver;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.job.DefinitionCache;
import dev.fanout.store.run.RunCause;
import dev.fanout.store.run.RunContext;
import dev.fanout.store.run.RunCounters;
import dev.fanout.store.run.RunLock;
import dev.fanout.store.run.RunRepository;
import dev.fanout.store.run.RunUpdates;
import dev.fanout.store.sink.RunSourceReader;
import dev.fanout.store.sink.TableSchemaManager;
import dev.fanout.store.sink.TableUpserter;
import dev.fanout.store.task.StepOutputWriter;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Plans runs: streams the output of a run's first steps into tasks, in one transaction. */
public final class RunPlanner {
    private static final Logger log = LoggerFactory.getLogger(RunPlanner.class);

    /** Reading a large file, or filtering out most of its rows, can leave the transaction idle for minutes. */
    private static final Duration IDLE_TRANSACTION_TIMEOUT = Duration.ofMinutes(10);

    private final Database database;
    private final DefinitionCache definitions;

    public RunPlanner(Database database, DefinitionCache definitions) {
        this.database = database;
        this.definitions = definitions;
    }

    /** Plans the run {@code id} unless it is already planned or locked. An error in the job fails the run. */
    public void planRun(long id) {
        try {
            database.query(sql -> RunRepository.findContext(sql, definitions, id)
                            .filter(run -> needsPlanning(sql, id) && !RunLock.isLocked(sql, id)))
                    .ifPresent(this::planRun);
        } catch (RuntimeException | OutOfMemoryError e) {
            ErrorCategory category = ErrorCategory.classify(e);
            if (category.isTransient()) {
                throw e;
            }
            // An interrupt also closes a file that is being read, which causes other exceptions.
            if (category == ErrorCategory.CANCELLATION || Thread.currentThread().isInterrupted()) {
                log.debug("Planning run {} was interrupted and rolled back", id, e);
            } else if (category == ErrorCategory.REJECTION) {
                recordPlanningError(id, String.valueOf(e.getMessage()));
            } else {
                log.error("Planning run {} failed", id, e);
                recordPlanningError(id, "planning failed: " + e);
            }
        }
    }

    private void recordPlanningError(long id, String reason) {
        database.executeInTransaction(transaction -> RunUpdates.recordPlanningError(transaction, id, reason));
    }

    private static boolean needsPlanning(SqlSession sql, long id) {
        return RunLifecyclePolicy.needsPlanning(RunRepository.getRun(sql, id));
    }

    private void planRun(RunContext run) {
        // A separate transaction, so that long planning does not keep users' tables locked.
        database.executeInTransaction(transaction -> TableSchemaManager.prepareTables(transaction, run.steps()));
        database.executeInTransaction(transaction -> {
            if (RunLock.tryAcquireExclusive(transaction, run.id()) && needsPlanning(transaction, run.id())) {
                transaction.setIdleTimeout(IDLE_TRANSACTION_TIMEOUT);
                insertTasks(transaction, run);
                RunUpdates.markPlanned(transaction, run.id());
            }
        });
    }

    private static void insertTasks(Transaction transaction, RunContext run) {
        RunCounters counters = new RunCounters();
        TableUpserter upserter = new TableUpserter();
        RunSourceReader sourceReader = new RunSourceReader(transaction, run.id(), RowLimit.RUN);
        StepDriver driver = new StepDriver(
                run.steps(),
                EvaluationRules.PLAN,
                sourceReader,
                new StepOutputWriter(
                        transaction,
                        run,
                        rows -> upserter.upsertLatestVersions(transaction, run, rows, counters),
                        counters));
        Step firstStep = run.steps().getFirstStep();
        if (run.cause() == RunCause.APPLICATION) {
            driver.runNextSteps(
                    firstStep,
                    run.variables(),
                    rows -> new ContentReader(ContentFormat.JSON, null)
                            .readRecords(
                                    "the application's rows",
                                    sourceReader.openFile(RunLauncher.APPLICATION_ROWS_FILE),
                                    rows));
        } else {
            driver.runStep(firstStep, TaskInput.atStepStart(run.variables()));
        }
        driver.flush();
        sourceReader.dropTemporaryTables();
        counters.writeDeltas(transaction, run.id());
    }
}
