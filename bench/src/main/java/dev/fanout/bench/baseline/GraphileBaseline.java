package dev.fanout.bench.baseline;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.CallerThreads;
import dev.fanout.bench.workload.SystemUnderTest;
import dev.fanout.bench.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;

/** Graphile Worker, in Node.js processes: the workers, and one that enqueues. It needs {@code node} and {@code npm}. */
public final class GraphileBaseline implements SystemUnderTest {
    private final BenchmarkEnvironment environment;
    private final Process producer;
    private final List<Process> workers;

    public GraphileBaseline(BenchmarkEnvironment environment, Workload workload)
            throws IOException, InterruptedException {
        this.environment = environment;
        Path directory = environment.getRepositoryRoot().resolve("bench/target/graphile");
        FileUtils.copyDirectory(
                environment.getRepositoryRoot().resolve("bench/src/main/js").toFile(), directory.toFile());
        if (environment
                        .startProcess(environment
                                .buildCommand(List.of("npm", "install", "--silent"))
                                .directory(directory.toFile()))
                        .waitFor()
                != 0) {
            throw new IOException("npm install failed; exclude graphile with --on");
        }
        String script = directory.resolve("graphile.mjs").toString();
        producer = environment.startProcess(environment.buildCommand(
                List.of("node", script, "produce", String.valueOf(CallerThreads.THREAD_COUNT))));
        awaitProducer();
        workers = environment.startWorkers(
                environment.buildCommand(List.of("node", script, "work", String.valueOf(Workload.THREADS_PER_WORKER))),
                workload.workerCount());
    }

    private void awaitProducer() throws IOException {
        if (producer.inputReader(UTF_8).readLine() == null) {
            throw new IOException("Graphile Worker's producer has exited");
        }
    }

    /** Completed tasks are deleted, and their dead rows would slow the next iteration. */
    @Override
    public void prepareWorkload(Workload workload) {
        environment.executeQuery("truncate graphile_worker._private_jobs");
    }

    @Override
    public void submitTasks(Workload workload) throws IOException {
        producer.outputWriter(UTF_8)
                .append((workload.variant() == Workload.Variant.ENQUEUE ? "single " : "batch ") + workload.taskCount()
                        + "\n")
                .flush();
        awaitProducer();
    }

    @Override
    public List<Process> getWorkers() {
        return workers;
    }

    @Override
    public void close() {
        BenchmarkEnvironment.stopProcesses(workers);
        BenchmarkEnvironment.stopProcesses(List.of(producer));
    }
}
