package dev.fanout.store.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.internal.json.Json;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.output.DeferredFileOutputStream;

/** Buffers the rows of a result, in memory up to 1 MiB and beyond that in a temporary file. */
final class RowSpool implements AutoCloseable {
    private static final int MAX_MEMORY_BYTES = 1 << 20;

    private final DeferredFileOutputStream content = DeferredFileOutputStream.builder()
            .setThreshold(MAX_MEMORY_BYTES)
            .setPrefix("fanout-rows")
            .get();

    private final OutputStream output = new BufferedOutputStream(content);
    private long rowCount;

    /** Returns the number of rows so far. */
    long addRow(JsonNode row) {
        try {
            output.write((Json.write(row) + "\n").getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return ++rowCount;
    }

    void readRows(Consumer<JsonNode> rows) {
        try {
            output.close();
            try (BufferedReader lines = new BufferedReader(new InputStreamReader(content.toInputStream(), UTF_8))) {
                lines.lines().map(Json::parseStored).forEach(rows);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(output);
        FileUtils.deleteQuietly(content.getFile());
    }
}
