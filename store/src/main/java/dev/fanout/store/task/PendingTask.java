package dev.fanout.store.task;

import dev.fanout.store.run.RunContext;
import org.jspecify.annotations.Nullable;

/**
 * A task whose message had the current generation when the task was loaded.
 *
 * @param nonce distinguishes tasks with the same id, which can be reused after a database failover
 * @param attempts the number of attempts consumed
 * @param crashCount the number of workers known to have crashed while running this generation
 * @param isReassigned whether load balancing reassigned this generation
 * @param input null if it is large: it is then read when the task starts, so that buffers stay small
 */
public record PendingTask(
        RunContext run,
        long id,
        int nonce,
        String step,
        int generation,
        int attempts,
        int crashCount,
        boolean isReassigned,
        @Nullable String input) {}
