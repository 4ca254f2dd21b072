package dev.fanout.cli.process;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Handles Ctrl-C and SIGTERM. If a command has enabled graceful shutdown with {@link #enableGracefulShutdown}, the JVM waits until the
 * command returns. Otherwise only the cleanup actions run, which detach from the embedded servers.
 */
public final class ShutdownSignal {
    private static final CountDownLatch REQUESTED = new CountDownLatch(1);
    private static final CompletableFuture<Integer> EXIT_CODE = new CompletableFuture<>();
    private static final List<Runnable> CLEANUP_ACTIONS = new CopyOnWriteArrayList<>();
    private static volatile boolean isGracefulShutdownEnabled;

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(ShutdownSignal::onSignal, "fanout-shutdown"));
    }

    private ShutdownSignal() {}

    private static void onSignal() {
        REQUESTED.countDown();
        if (isGracefulShutdownEnabled) {
            Runtime.getRuntime().halt(EXIT_CODE.join());
        }
        CLEANUP_ACTIONS.forEach(Runnable::run);
    }

    public static void enableGracefulShutdown() {
        isGracefulShutdownEnabled = true;
    }

    public static void addCleanupAction(Runnable action) {
        CLEANUP_ACTIONS.add(action);
    }

    public static void requestShutdown() {
        REQUESTED.countDown();
    }

    public static boolean isRequested() {
        return REQUESTED.getCount() == 0;
    }

    /** Returns true if shutdown is requested within {@code timeout}. */
    public static boolean await(Duration timeout) throws InterruptedException {
        return REQUESTED.await(timeout.toMillis(), TimeUnit.MILLISECONDS);
    }

    public static void await() throws InterruptedException {
        REQUESTED.await();
    }

    public static void exit(int exitCode) {
        EXIT_CODE.complete(exitCode);
        System.exit(exitCode);
    }
}
