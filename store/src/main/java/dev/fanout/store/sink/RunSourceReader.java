package dev.fanout.store.sink;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.source.SourceReader;
import dev.fanout.dsl.step.RowLimit;
import dev.fanout.store.jdbc.Transaction;
import dev.fanout.store.run.RunFileRepository;
import java.io.InputStream;
import java.util.function.Consumer;

/** Reads a run's stored files and runs its {@code sql} steps, inside one transaction. */
public final class RunSourceReader implements SourceReader {
    private final Transaction transaction;
    private final long runId;
    private final SqlStepExecutor sqlStepExecutor;

    public RunSourceReader(Transaction transaction, long runId, RowLimit limit) {
        this.transaction = transaction;
        this.runId = runId;
        this.sqlStepExecutor = new SqlStepExecutor(transaction, limit.getMaxCount());
    }

    @Override
    public InputStream openFile(String file) {
        return RunFileRepository.openFile(transaction, runId, file);
    }

    @Override
    public void executeQuery(Query query, Consumer<JsonNode> rows) {
        sqlStepExecutor.run(query, rows);
    }

    /** Drops the steps' temporary tables. Call it after the last step of the transaction. */
    public void dropTemporaryTables() {
        sqlStepExecutor.dropTemporaryTables();
    }
}
