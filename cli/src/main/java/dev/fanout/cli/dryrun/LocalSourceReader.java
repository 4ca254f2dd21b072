package dev.fanout.cli.dryrun;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.source.SourceReader;
import dev.fanout.internal.text.FileErrorMessages;
import dev.fanout.store.jdbc.DatabaseException;
import dev.fanout.store.sink.UserSqlExecutor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Reads files relative to the job file, and runs SQL statements in a transaction that is rolled back. */
public final class LocalSourceReader implements SourceReader {
    private final Path jobFile;
    private final Supplier<UserSqlExecutor> executorSupplier;

    /** {@code executorSupplier} is called only when a statement is executed. */
    public LocalSourceReader(Path jobFile, Supplier<UserSqlExecutor> executorSupplier) {
        this.jobFile = jobFile;
        this.executorSupplier = executorSupplier;
    }

    @Override
    public InputStream openFile(String name) {
        Path file = jobFile.resolveSibling(name);
        try {
            return Files.newInputStream(file);
        } catch (IOException e) {
            throw StepException.permanent(ErrorCode.CONTENT, FileErrorMessages.describe(file, e));
        }
    }

    @Override
    public void executeQuery(Query query, Consumer<JsonNode> rows) {
        try {
            executorSupplier.get().executeAndRollBack(query, rows);
        } catch (DatabaseException e) {
            throw new StepException(e.getFailure());
        }
    }
}
