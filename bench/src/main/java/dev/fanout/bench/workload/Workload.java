package dev.fanout.bench.workload;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A number of tasks that each sleep and then store one JSON row. */
public record Workload(String name, int taskCount, int taskMillis, Variant variant, int workerCount, int rowBytes) {
    public static final int DEFAULT_WORKER_COUNT = 3;
    public static final int THREADS_PER_WORKER = 10;
    static final int TAIL_MILLIS = 1_000;
    static final int SLOWDOWN_FACTOR = 3;
    private static final int WARM_UP_MILLIS = 25;
    static final Duration CRASH_DELAY = Duration.ofSeconds(5);

    public static final Workload QUICK = of("quick", 200_000, 0, Variant.NONE);

    private static final List<Workload> ALL = List.of(
            QUICK,
            of("fetch", 200_000, 0, Variant.FETCH),
            of("fresh-quick", 200_000, 0, Variant.NONE),
            of("fresh-fetch", 200_000, 0, Variant.FETCH),
            of("enqueue", 20_000, 0, Variant.ENQUEUE),
            of("enqueue-async", 100_000, 0, Variant.ENQUEUE_ASYNC),
            of("enqueue-all", 100_000, 0, Variant.ENQUEUE_ALL),
            of("keys", 20_000, 0, Variant.KEYS),
            of("fan-in", 200_000, 0, Variant.FAN_IN),
            of("wide-fan-in", 200_000, 0, Variant.WIDE_FAN_IN),
            of("steady", 20_000, 25, Variant.NONE),
            of("tail", 20_000, 15, Variant.TAIL),
            of("uneven", 20_000, 25, Variant.SLOW_WORKER),
            of("crash", 20_000, 25, Variant.CRASH),
            of("founding", 20_000, 5_000, Variant.NONE));

    public enum Variant {
        NONE,
        /** One task in each hundred takes a second. */
        TAIL,
        /** The first worker takes three times as long. */
        SLOW_WORKER,
        /** The first worker is killed after five seconds. */
        CRASH,
        /** A fan-in follows each 20 tasks. */
        FAN_IN,
        /** One fan-in follows all tasks. */
        WIDE_FAN_IN,
        /** The row is a page from nginx. */
        FETCH,
        /** Eight threads enqueue the tasks, with one blocking call for each. */
        ENQUEUE,
        /** As {@link #ENQUEUE}, but the threads do not wait. */
        ENQUEUE_ASYNC,
        /** One thread enqueues the tasks in batches. */
        ENQUEUE_ALL,
        /** As {@link #ENQUEUE}, with 1,000 keys that each run one task at a time. */
        KEYS;

        boolean isEnqueued() {
            return this == ENQUEUE || this == ENQUEUE_ASYNC || this == ENQUEUE_ALL || this == KEYS;
        }
    }

    private static Workload of(String name, int taskCount, int taskMillis, Variant variant) {
        return new Workload(name, taskCount, taskMillis, variant, DEFAULT_WORKER_COUNT, 0);
    }

    public static Optional<Workload> findByName(String name) {
        return ALL.stream().filter(workload -> workload.name.equals(name)).findFirst();
    }

    /** Returns true if the tasks only store their rows. */
    public boolean isQuick() {
        return taskMillis == 0 && variant == Variant.NONE;
    }

    /** Returns true if each iteration is the first run of new processes. */
    boolean isFresh() {
        return name.startsWith("fresh-");
    }

    /** Returns the number of tasks that one fan-in follows, or 0 if there is no fan-in. */
    int getFanInWidth() {
        return variant == Variant.FAN_IN ? 20 : variant == Variant.WIDE_FAN_IN ? taskCount : 0;
    }

    public Workload withTasks(int count) {
        return new Workload(name, count, taskMillis, variant, workerCount, rowBytes);
    }

    /** Returns the warm-up workloads: zero-duration tasks, then short tasks if this workload's tasks sleep. */
    List<Workload> listWarmUps() {
        Workload quick = createWarmUp(taskMillis == 0 && !variant.isEnqueued() ? 100_000 : 30_000, 0);
        return taskMillis == 0 ? List.of(quick) : List.of(quick, createWarmUp(2_000 * workerCount, WARM_UP_MILLIS));
    }

    private Workload createWarmUp(int count, int durationMillis) {
        return new Workload(
                "warm-up",
                Math.min(count, 40_000_000 / (rowBytes + 1)),
                durationMillis,
                variant.isEnqueued() ? Variant.ENQUEUE : variant == Variant.FETCH ? variant : Variant.NONE,
                workerCount,
                rowBytes);
    }

    /** Returns the theoretical minimum duration for the cluster's thread count; zero for a CPU-bound workload. */
    double computeLowerBoundSeconds() {
        double workerSeconds = taskCount
                * (variant == Variant.TAIL ? 0.99 * taskMillis + 0.01 * TAIL_MILLIS : taskMillis)
                / 1000
                / THREADS_PER_WORKER;
        double secondsUntilCrash = (double) CRASH_DELAY.toSeconds();
        return switch (variant) {
            case SLOW_WORKER -> workerSeconds / (workerCount - 1 + 1.0 / SLOWDOWN_FACTOR);
            case CRASH ->
                Math.max(workerSeconds / workerCount, (workerSeconds - secondsUntilCrash) / (workerCount - 1));
            default -> workerSeconds / workerCount;
        };
    }
}
