package dev.fanout.store.run;

import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.store.jdbc.IdRange;
import dev.fanout.store.jdbc.SqlSession;
import dev.fanout.store.jdbc.SqlStatement;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.stream.IntStream;

/** A run's files, written and read a chunk at a time. */
public final class RunFileRepository {
    private static final int CHUNK_BYTES = 1 << 19;

    private RunFileRepository() {}

    public static OutputStream createFile(SqlSession sql, long runId, String name) {
        return createChunkWriter(sql.createStatement(
                        "insert into fanout.run_file (run_id, name, chunk, content) values (:runId, :name, :chunk, :content)")
                .bind("runId", runId)
                .bind("name", name));
    }

    /** {@code insert} has the unbound parameters {@code chunk} and {@code content}. */
    static OutputStream createChunkWriter(SqlStatement insert) {
        return new ByteArrayOutputStream() {
            private int chunk;

            @Override
            public synchronized void write(byte[] bytes, int offset, int length) {
                super.write(bytes, offset, length);
                if (size() >= CHUNK_BYTES) {
                    store();
                }
            }

            @Override
            public void close() {
                store();
            }

            private void store() {
                insert.bind("chunk", chunk++).bind("content", toByteArray()).execute();
                reset();
            }
        };
    }

    @SuppressWarnings("JdkObsolete") // SequenceInputStream requires an Enumeration.
    public static InputStream openFile(SqlSession sql, long runId, String name) {
        int chunkCount = sql.createStatement(
                        "select count(*) from fanout.run_file where run_id = :runId and name = :name")
                .bind("runId", runId)
                .bind("name", name)
                .queryOne(row -> row.getInt(1));
        if (chunkCount == 0) {
            throw StepException.permanent(ErrorCode.CONTENT, name + " was not stored with this run; start a new run");
        }
        Iterator<InputStream> contents = IntStream.range(0, chunkCount)
                .mapToObj(chunk -> sql.createStatement(
                                "select content from fanout.run_file where run_id = :runId and name = :name and chunk = :chunk")
                        .bind("runId", runId)
                        .bind("name", name)
                        .bind("chunk", chunk)
                        .<InputStream>queryOne(row -> new ByteArrayInputStream(row.getBytes(1))))
                .iterator();
        return new SequenceInputStream(new Enumeration<InputStream>() {
            @Override
            public boolean hasMoreElements() {
                return contents.hasNext();
            }

            @Override
            public InputStream nextElement() {
                return contents.next();
            }
        });
    }

    /** Each statement deletes at most 16 MiB. */
    public static void deleteFiles(SqlSession sql, long runId) {
        IdRange.deleteRunRows(sql, "fanout.run_file", runId, 32);
    }
}
