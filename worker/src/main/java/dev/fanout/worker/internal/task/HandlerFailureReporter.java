package dev.fanout.worker.internal.task;

import dev.fanout.api.GiveUpException;
import dev.fanout.api.Handler;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.Failure;
import dev.fanout.internal.time.NanoClock;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Turns the exception of a handler or of its callback into a failure, and logs it. Thread-safe. */
final class HandlerFailureReporter {
    private static final Logger log = LoggerFactory.getLogger(HandlerFailureReporter.class);

    /** Further exceptions are logged at debug level. The history of attempts has them all. */
    private static final int MAX_WARNINGS_PER_WINDOW = 10;

    private static final Duration WINDOW = Duration.ofSeconds(1);

    private final NanoClock clock;
    private long windowStartNanos;
    private int warningCount;

    HandlerFailureReporter(NanoClock clock) {
        this.clock = clock;
        this.windowStartNanos = clock.getNanos();
    }

    static String formatStackTrace(Throwable exception) {
        StringWriter trace = new StringWriter();
        exception.printStackTrace(new PrintWriter(trace));
        return trace.toString();
    }

    /** {@code masker} masks the job's secrets. The exception of a cancelled attempt is expected, and is no warning. */
    Failure reportFailure(
            StepSourceRunner.Invocation invocation,
            Handler handler,
            Throwable exception,
            boolean isCancelled,
            UnaryOperator<String> masker) {
        String trace = formatStackTrace(exception);
        Failure failure = (exception instanceof GiveUpException
                        ? Failure.permanent(ErrorCode.HANDLER, String.valueOf(exception.getMessage()))
                        : Failure.retryable(ErrorCode.HANDLER, describeException(exception, handler)))
                .withDiagnostics(trace)
                .mapText(masker);
        boolean isWarning = !isCancelled && tryAcquireWarning();
        // An exception whose text contains a secret is logged as masked text.
        boolean hasSecret = !failure.diagnostics().equals(trace);
        log.atLevel(isWarning ? Level.WARN : Level.DEBUG)
                .setCause(hasSecret ? null : exception)
                .log(
                        "Attempt {} at task {} of {} failed in step {}{}",
                        invocation.attemptNumber(),
                        invocation.taskId(),
                        invocation.job().name(),
                        invocation.step().name(),
                        hasSecret ? ": " + failure.diagnostics() : "");
        return failure;
    }

    private synchronized boolean tryAcquireWarning() {
        if (clock.hasElapsed(windowStartNanos, WINDOW)) {
            windowStartNanos = clock.getNanos();
            warningCount = 0;
        }
        return ++warningCount <= MAX_WARNINGS_PER_WINDOW;
    }

    /** Formats the exception, its root cause, and the handler's source line in the stack trace. */
    private static String describeException(Throwable failure, Handler handler) {
        Throwable root = failure;
        for (int depth = 0; depth < 20 && root.getCause() != null; depth++) {
            root = root.getCause();
        }
        String cause = failure.toString().contains(root.toString()) ? "" : ", caused by " + root;
        return failure
                + cause
                + Arrays.stream(failure.getStackTrace())
                        .filter(frame ->
                                frame.getClassName().equals(handler.getClass().getName())
                                        && !frame.getClassName().startsWith(Handler.class.getPackageName()))
                        .findFirst()
                        .map(frame -> " (" + frame.getFileName() + ":" + frame.getLineNumber() + ")")
                        .orElse("");
    }
}
