package dev.fanout.bench.baseline;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.SharedWorkloadState;
import dev.fanout.bench.workload.SystemUnderTest;
import dev.fanout.bench.workload.Workload;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The job that Fanout replaces: one JVM, a pool of 3 to 30 threads with a queue of 1,000, and a counter that admits 10
 * tasks. It runs on three threads, because a pool grows only when its queue is full.
 */
public final class SharedThreadPoolBaseline implements SystemUnderTest {
    private final ExecutorService pool =
            new ThreadPoolExecutor(3, 30, 1, TimeUnit.MINUTES, new ArrayBlockingQueue<>(1_000));
    private final Semaphore inFlightPermits = new Semaphore(10);
    private final SharedWorkloadState workloadState;
    private final PageTable pageTable;

    public SharedThreadPoolBaseline(BenchmarkEnvironment environment) {
        workloadState = environment.getWorkloadState();
        pageTable = new PageTable(environment.getServers().database());
    }

    @Override
    public void submitTasks(Workload workload) throws InterruptedException {
        for (int id = 1; id <= workload.taskCount(); id++) {
            int taskId = id;
            inFlightPermits.acquire();
            pool.execute(() -> {
                pageTable.upsertRows(workloadState.executeTask(taskId));
                inFlightPermits.release();
            });
        }
    }

    @Override
    public List<Process> getWorkers() {
        return List.of();
    }

    @Override
    public void close() {
        pool.shutdown();
        pageTable.close();
    }
}
