package dev.fanout.worker.internal.runtime;

import dev.fanout.api.Handler;
import dev.fanout.worker.internal.WorkerLimits;
import java.util.Map;
import java.util.Set;

/**
 * What {@code Worker.Builder} has configured.
 *
 * @param jobFilter the jobs to run; empty for all jobs
 */
public record WorkerSettings(
        WorkerLimits limits,
        int maxBodyBytes,
        Map<String, Handler> handlers,
        Set<String> jobFilter,
        Map<String, String> environment) {}
