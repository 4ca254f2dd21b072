package dev.fanout.internal.concurrent;

import java.util.List;
import org.slf4j.MDC;

/** Sets {@code job}, {@code run} and {@code task} in this thread's MDC until closed. Applies to handler logs too. */
public final class LogContext implements AutoCloseable {
    /** The keys in SLF4J's MDC. */
    public static final List<String> KEYS = List.of("job", "run", "task");

    private LogContext() {}

    public static LogContext ofRun(String job, long runId) {
        MDC.put("job", job);
        MDC.put("run", Long.toString(runId));
        return new LogContext();
    }

    public static LogContext ofTask(String job, long runId, long taskId) {
        MDC.put("task", Long.toString(taskId));
        return ofRun(job, runId);
    }

    @Override
    public void close() {
        KEYS.forEach(MDC::remove);
    }
}
