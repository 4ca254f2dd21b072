package dev.fanout.bench.workload;

import static java.util.Objects.requireNonNull;

import dev.fanout.internal.concurrent.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * The task implementation, identical for every system. All processes memory-map one file, which contains the current
 * workload's parameters and a start counter for each task.
 */
public final class SharedWorkloadState {
    static final String STATE_FILE_VARIABLE = "BENCH_STATE_FILE";
    static final String WORKER_INDEX_VARIABLE = "BENCH_WORKER";

    private static final int MILLIS_OFFSET = 0;
    private static final int VARIANT_OFFSET = 4;
    private static final int ROW_BYTES_OFFSET = 8;
    private static final int START_COUNTS_OFFSET = 64;
    private static final int MAX_TASKS = 10_000_000;
    private static final String PADDING_TEXT = generateRandomText();

    public record Page(long id, String name, List<Double> location) {}

    private final MappedByteBuffer memory;
    private final boolean isFirstWorker = "0".equals(System.getenv(WORKER_INDEX_VARIABLE));

    SharedWorkloadState(Path file) {
        try (FileChannel channel =
                FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            memory = channel.map(FileChannel.MapMode.READ_WRITE, 0, START_COUNTS_OFFSET + 1 + MAX_TASKS);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Opens the state file of a process that a {@link BenchmarkEnvironment} started. */
    public static SharedWorkloadState fromEnvironment() {
        return new SharedWorkloadState(Path.of(requireNonNull(System.getenv(STATE_FILE_VARIABLE))));
    }

    private static String generateRandomText() {
        byte[] bytes = new byte[3 << 19];
        new Random(1).nextBytes(bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }

    public void setWorkload(Workload workload) {
        memory.putInt(MILLIS_OFFSET, workload.taskMillis())
                .putInt(
                        VARIANT_OFFSET,
                        workload.variant() == Workload.Variant.TAIL
                                ? 1
                                : workload.variant() == Workload.Variant.SLOW_WORKER ? 2 : 0)
                .putInt(ROW_BYTES_OFFSET, workload.rowBytes());
        memory.put(START_COUNTS_OFFSET, new byte[workload.taskCount() + 1]);
    }

    /** Executes the task with the 1-based {@code id}. */
    public Page executeTask(int id) {
        memory.put(START_COUNTS_OFFSET + id, (byte) (memory.get(START_COUNTS_OFFSET + id) + 1));
        int variant = memory.getInt(VARIANT_OFFSET);
        int millis = variant == 1 && id % 100 == new SplittableRandom(id / 100).nextInt(100)
                ? Workload.TAIL_MILLIS
                : memory.getInt(MILLIS_OFFSET) * (variant == 2 && isFirstWorker ? Workload.SLOWDOWN_FACTOR : 1);
        Threads.sleep(Duration.ofMillis(millis));
        return new Page(
                id, "Stop " + id + PADDING_TEXT.substring(0, memory.getInt(ROW_BYTES_OFFSET)), List.of(36.07, 120.38));
    }

    int countDuplicateExecutions(Workload workload) {
        return IntStream.rangeClosed(1, workload.taskCount())
                .map(id -> Math.max(0, memory.get(START_COUNTS_OFFSET + id) - 1))
                .sum();
    }
}
