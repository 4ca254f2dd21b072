package dev.fanout.bench.workload;

import dev.fanout.api.Handler;
import dev.fanout.api.Task;
import java.util.List;

/** The workload task, as a Fanout handler. */
public final class WorkloadHandler implements Handler {
    private final SharedWorkloadState workloadState = SharedWorkloadState.fromEnvironment();

    @Override
    public String name() {
        return "race";
    }

    @Override
    public List<?> handle(Task task) {
        return List.of(workloadState.executeTask(task.row("n").asInt()));
    }
}
