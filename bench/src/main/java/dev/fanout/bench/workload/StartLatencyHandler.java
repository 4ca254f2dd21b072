package dev.fanout.bench.workload;

import dev.fanout.api.Handler;
import dev.fanout.api.Task;
import java.util.List;
import java.util.Map;

/** Returns the time since the payload's {@link System#nanoTime}, which all processes of one machine share. */
public final class StartLatencyHandler implements Handler {
    @Override
    public String name() {
        return "start-latency";
    }

    @Override
    public List<?> handle(Task task) {
        return List.of(Map.of(
                "id",
                task.id(),
                "millis",
                (double) (System.nanoTime() - task.row("n").asLong()) / 1e6));
    }
}
