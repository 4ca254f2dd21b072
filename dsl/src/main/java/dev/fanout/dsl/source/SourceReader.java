package dev.fanout.dsl.source;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.model.Step;
import java.io.InputStream;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Consumer;

/** Data source of {@code file} and {@code sql} steps: the database in a run, the file system in {@code fanout try}. */
public interface SourceReader {
    InputStream openFile(String file);

    void executeQuery(Query query, Consumer<JsonNode> rows);

    /** A {@code sql} step with the values of its placeholders. */
    record Query(Step step, List<BoundStatement> statements, ZoneId zone) {}

    record BoundStatement(String text, List<JsonNode> parameters) {}
}
