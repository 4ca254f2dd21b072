package dev.fanout.cli.output;

import dev.fanout.api.RunSummary;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.internal.text.Strings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A run's progress on standard error: one line that is redrawn on a terminal, and a line every few seconds elsewhere.
 */
public final class ProgressBar implements AutoCloseable {
    private static final int BAR_WIDTH = 16;
    private static final long RATE_WINDOW_NANOS = Duration.ofSeconds(30).toNanos();
    private static final long REDRAW_INTERVAL_NANOS =
            Duration.ofMillis(Terminal.ERR_CAN_REDRAW ? 200 : 5_000).toNanos();

    private record ProgressSample(long atNanos, long done) {}

    private final Deque<ProgressSample> history = new ArrayDeque<>();
    private long drawnAtNanos = System.nanoTime();

    /** {@code latestError} is called only when a line is drawn. */
    public void update(RunSummary run, Supplier<Optional<String>> latestError) {
        long now = System.nanoTime();
        long done = run.total() - run.pending();
        // The rate is measured from the last sample taken before any task completed.
        if (history.size() == 1 && history.element().done() == done) {
            history.clear();
        }
        history.add(new ProgressSample(now, done));
        while (now - history.element().atNanos() > RATE_WINDOW_NANOS) {
            history.remove();
        }
        if (now - drawnAtNanos < REDRAW_INTERVAL_NANOS) {
            return;
        }
        drawnAtNanos = now;
        ProgressSample oldestSample = history.element();
        double rate = now == oldestSample.atNanos()
                ? 0
                : (double) (done - oldestSample.done()) * 1e9 / (double) (now - oldestSample.atNanos());
        String line = Terminal.escapeControlCharacters(
                run.plannedAt() == null && !run.isQueueRun()
                        ? "planning…"
                        : formatProgress(run, rate)
                                + latestError
                                        .get()
                                        .map(error -> "  last error: " + Strings.abbreviate(error, 200))
                                        .orElse(""));
        // Wrapping is off while the line is drawn, so the terminal cuts it to its own width.
        Terminal.ERR.print(
                Terminal.ERR_CAN_REDRAW
                        ? Terminal.getClearLineSequence() + "\033[?7l" + line + "\033[?7h"
                        : line + System.lineSeparator());
    }

    static String formatProgress(RunSummary run, double rate) {
        long done = run.total() - run.pending();
        int filledWidth = (int) (BAR_WIDTH * done / Math.max(1, run.total()));
        return "█".repeat(filledWidth) + "░".repeat(BAR_WIDTH - filledWidth)
                + " " + ValueFormatter.formatCount(done) + "/" + ValueFormatter.formatCount(run.total())
                + "  " + ValueFormatter.formatRate(rate)
                + (rate > 0
                        ? "  " + ValueFormatter.formatSeconds(Math.ceil((double) run.pending() / rate)) + " left"
                        : "")
                + (run.retries() > 0 ? "  " + ValueFormatter.formatCount(run.retries()) + " retried" : "")
                + (run.dead() > 0 ? "  " + ValueFormatter.formatCount(run.dead()) + " dead" : "");
    }

    @Override
    public void close() {
        Terminal.ERR.print(Terminal.getClearLineSequence());
    }
}
