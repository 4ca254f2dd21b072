package dev.fanout.bench.baseline;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerClient;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.CallerThreads;
import dev.fanout.bench.workload.SharedWorkloadState;
import dev.fanout.bench.workload.SystemUnderTest;
import dev.fanout.bench.workload.Workload;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;

/**
 * db-scheduler: lock-and-fetch from 4 to 20 times its threads, 200 ms polls, 2 s heartbeats. Each task stores its own
 * row.
 */
public final class DbSchedulerBaseline implements SystemUnderTest {
    private static final String TASK_NAME = "race";
    private static final int TASKS_PER_BATCH = 1_000;

    private final BenchmarkEnvironment environment;
    private final PageTable pageTable;
    private final List<Process> workers;

    public DbSchedulerBaseline(BenchmarkEnvironment environment, Workload workload) throws IOException {
        this.environment = environment;
        environment.executeQuery("""
                drop table if exists scheduled_tasks;
                create table scheduled_tasks (
                  task_name text not null, task_instance text not null, task_data bytea, execution_time timestamptz not null,
                  picked boolean not null, picked_by text, last_success timestamptz, last_failure timestamptz,
                  consecutive_failures integer, last_heartbeat timestamptz, version bigint not null, priority smallint,
                  primary key (task_name, task_instance));
                create index on scheduled_tasks (execution_time);
                create index on scheduled_tasks (last_heartbeat)
                """);
        pageTable = new PageTable(environment.getServers().database());
        workers = environment.startWorkers(
                BaselineProcess.of(environment, "", DbSchedulerBaseline.class), workload.workerCount());
    }

    /** Entry point of a worker process. */
    public static void main(String[] arguments) {
        SharedWorkloadState workloadState = SharedWorkloadState.fromEnvironment();
        PageTable pageTable = PageTable.fromEnvironment();
        Scheduler.create(
                        pageTable.getDataSource(),
                        Tasks.oneTime(TASK_NAME)
                                .execute((task, context) -> pageTable.upsertRows(
                                        workloadState.executeTask(Integer.parseInt(task.getId())))))
                .threads(Workload.THREADS_PER_WORKER)
                .pollUsingLockAndFetch(4, 20)
                .pollingInterval(Duration.ofMillis(200))
                .heartbeatInterval(Duration.ofSeconds(2))
                .missedHeartbeatsLimit(4)
                .build()
                .start();
    }

    @Override
    public void prepareWorkload(Workload workload) {
        environment.executeQuery("truncate scheduled_tasks");
    }

    @Override
    public void submitTasks(Workload workload) {
        SchedulerClient client =
                SchedulerClient.Builder.create(pageTable.getDataSource()).build();
        if (workload.variant() == Workload.Variant.ENQUEUE) {
            CallerThreads.callForEachId(
                    workload.taskCount(),
                    id -> client.scheduleIfNotExists(
                            new TaskInstance<Void>(TASK_NAME, String.valueOf(id)), Instant.now()));
            return;
        }
        for (int firstId = 1; firstId <= workload.taskCount(); firstId += TASKS_PER_BATCH) {
            client.scheduleBatch(
                    IntStream.range(firstId, Math.min(firstId + TASKS_PER_BATCH, workload.taskCount() + 1))
                            .<TaskInstance<?>>mapToObj(id -> new TaskInstance<Void>(TASK_NAME, String.valueOf(id)))
                            .toList(),
                    Instant.now());
        }
    }

    @Override
    public List<Process> getWorkers() {
        return workers;
    }

    @Override
    public void close() {
        BenchmarkEnvironment.stopProcesses(workers);
        pageTable.close();
    }
}
