package dev.fanout.worker.internal.http;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A body in memory or, above 1 MiB, in a temporary file. A large body thus needs no heap until it is parsed. Not
 * thread-safe.
 */
final class SpooledBody implements AutoCloseable {
    static final SpooledBody EMPTY = new SpooledBody(new byte[0], null, 0);

    private static final int MAX_MEMORY_BYTES = 1 << 20;

    private final byte[] head;
    private final @Nullable FileChannel tail;
    private final int size;

    private SpooledBody(byte[] head, @Nullable FileChannel tail, int size) {
        this.head = head;
        this.tail = tail;
        this.size = size;
    }

    /** Reads at most {@code maxBytes} of {@code content}. */
    static SpooledBody read(InputStream content, int maxBytes) throws IOException {
        byte[] head = content.readNBytes(Math.min(maxBytes, MAX_MEMORY_BYTES));
        if (head.length < MAX_MEMORY_BYTES) {
            return new SpooledBody(head, null, head.length);
        }
        // On Unix the file is unlinked at once, so a killed process leaves nothing behind.
        FileChannel tail = FileChannel.open(
                Files.createTempFile("fanout-body", null),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        try {
            return new SpooledBody(
                    head,
                    tail,
                    head.length
                            + (int) IOUtils.copyLarge(
                                    content, Channels.newOutputStream(tail), 0, maxBytes - head.length));
        } catch (IOException | RuntimeException e) {
            tail.close();
            throw e;
        }
    }

    int getSize() {
        return size;
    }

    /** Opening a stream invalidates the previous one. */
    InputStream openStream() throws IOException {
        InputStream headStream = new ByteArrayInputStream(head);
        return tail == null
                ? headStream
                : new SequenceInputStream(
                        headStream, CloseShieldInputStream.wrap(Channels.newInputStream(tail.position(0)))) {
                    /** GZIPInputStream looks for a further member only if this is positive. */
                    @Override
                    public int available() {
                        return 1;
                    }
                };
    }

    byte[] readAllBytes() throws IOException {
        return tail == null ? head : openStream().readAllBytes();
    }

    byte[] getPrefix(int maxBytes) {
        return Arrays.copyOf(head, Math.min(head.length, maxBytes));
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(tail);
    }
}
