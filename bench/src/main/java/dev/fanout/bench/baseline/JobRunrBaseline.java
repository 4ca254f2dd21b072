package dev.fanout.bench.baseline;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.CallerThreads;
import dev.fanout.bench.workload.SharedWorkloadState;
import dev.fanout.bench.workload.SystemUnderTest;
import dev.fanout.bench.workload.Workload;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.jobrunr.configuration.JobRunr;
import org.jobrunr.configuration.JobRunrConfiguration;
import org.jobrunr.jobs.lambdas.JobRequest;
import org.jobrunr.jobs.lambdas.JobRequestHandler;
import org.jobrunr.scheduling.JobRequestScheduler;
import org.jobrunr.server.BackgroundJobServerConfiguration;
import org.jobrunr.storage.sql.postgres.PostgresStorageProvider;

/** JobRunr's free edition, with its shortest poll interval, which is 5 s. Each task stores its own row. */
public final class JobRunrBaseline implements SystemUnderTest {
    /** One task. */
    public record PageRequest(int id) implements JobRequest {
        @Override
        public Class<PageHandler> getJobRequestHandler() {
            return PageHandler.class;
        }
    }

    /** The state of a worker process. JobRunr also loads the handler's class in the process that enqueues. */
    private static final class WorkerState {
        static final SharedWorkloadState WORKLOAD_STATE = SharedWorkloadState.fromEnvironment();
        static final PageTable PAGE_TABLE = PageTable.fromEnvironment();
    }

    /** JobRunr creates an instance for each task. */
    public static final class PageHandler implements JobRequestHandler<PageRequest> {
        @Override
        public void run(PageRequest request) {
            WorkerState.PAGE_TABLE.upsertRows(WorkerState.WORKLOAD_STATE.executeTask(request.id()));
        }
    }

    private final BenchmarkEnvironment environment;
    private final PageTable pageTable;
    private final JobRequestScheduler scheduler;
    private final List<Process> workers;

    public JobRunrBaseline(BenchmarkEnvironment environment, Workload workload) throws IOException {
        this.environment = environment;
        pageTable = new PageTable(environment.getServers().database());
        scheduler = configureStorage(pageTable).initialize().getJobRequestScheduler();
        workers = environment.startWorkers(
                BaselineProcess.of(environment, "", JobRunrBaseline.class), workload.workerCount());
    }

    private static JobRunrConfiguration configureStorage(PageTable pageTable) {
        return JobRunr.configure().useStorageProvider(new PostgresStorageProvider(pageTable.getDataSource()));
    }

    /** Entry point of a worker process. */
    public static void main(String[] arguments) {
        configureStorage(WorkerState.PAGE_TABLE)
                .useBackgroundJobServer(BackgroundJobServerConfiguration.usingStandardBackgroundJobServerConfiguration()
                        .andWorkerCount(Workload.THREADS_PER_WORKER)
                        .andPollIntervalInSeconds(5))
                .initialize();
    }

    /** Waits for the last iteration's final updates, which would fail on an empty table. */
    @Override
    public void prepareWorkload(Workload workload) throws InterruptedException {
        while (environment.queryNumber("select count(*) from jobrunr_jobs where state = 'PROCESSING'") > 0) {
            Thread.sleep(100);
        }
        environment.executeQuery("truncate jobrunr_jobs");
    }

    @Override
    public void submitTasks(Workload workload) {
        if (workload.variant() == Workload.Variant.ENQUEUE) {
            CallerThreads.callForEachId(workload.taskCount(), id -> scheduler.enqueue(new PageRequest(id)));
        } else {
            scheduler.enqueue(IntStream.rangeClosed(1, workload.taskCount()).mapToObj(PageRequest::new));
        }
    }

    @Override
    public List<Process> getWorkers() {
        return workers;
    }

    @Override
    public void close() {
        BenchmarkEnvironment.stopProcesses(workers);
        JobRunr.destroy();
        pageTable.close();
    }
}
