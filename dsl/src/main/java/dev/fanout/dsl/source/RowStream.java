package dev.fanout.dsl.source;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** A single-use sequence of rows that are read on demand. */
public interface RowStream {
    void forEachRow(Consumer<JsonNode> rows);

    /** Passes on non-empty lists of up to {@code size} rows, or of one row if {@code size} is 0. */
    default void forEachChunk(int size, Consumer<List<JsonNode>> consumer) {
        List<JsonNode> chunk = new ArrayList<>();
        forEachRow(row -> {
            chunk.add(row);
            if (chunk.size() >= size) {
                consumer.accept(List.copyOf(chunk));
                chunk.clear();
            }
        });
        if (!chunk.isEmpty()) {
            consumer.accept(chunk);
        }
    }
}
