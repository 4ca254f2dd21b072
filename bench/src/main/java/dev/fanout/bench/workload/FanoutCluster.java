package dev.fanout.bench.workload;

import dev.fanout.api.RunSummary;
import dev.fanout.console.web.TokenAuthenticator;
import dev.fanout.embedded.Ports;
import dev.fanout.producer.Client;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A scheduler and workers with default settings, started through the launcher and given job files. */
public final class FanoutCluster implements SystemUnderTest {
    private final BenchmarkEnvironment environment;
    private final Client client;
    private final Process scheduler;
    private final List<Process> workers;
    private final int port = Ports.findFreePort();
    private final String token = TokenAuthenticator.generateToken();
    private @Nullable Nginx nginx;
    private long lastRunId;

    /** {@code javaOptions} are added to those of the environment. */
    public FanoutCluster(BenchmarkEnvironment environment, int workerCount, String javaOptions) throws IOException {
        this.environment = environment;
        client = Client.connect(environment.getServers());
        Path jobDirectory = Files.createDirectories(environment.getDirectory().resolve("jobs"));
        ProcessBuilder schedulerCommand =
                environment.buildFanoutCommand("scheduler", jobDirectory.toString(), "--port", String.valueOf(port));
        ProcessBuilder workerCommand = environment.buildFanoutCommand("worker", "--handlers", getHandlerJarPath());
        for (ProcessBuilder command : List.of(schedulerCommand, workerCommand)) {
            command.environment().merge("FANOUT_JAVA_OPTS", javaOptions, (inherited, added) -> inherited + " " + added);
        }
        schedulerCommand.environment().put("FANOUT_TOKEN", token);
        scheduler = environment.startProcess(schedulerCommand);
        workers = environment.startWorkers(workerCommand, workerCount);
    }

    /** Returns the path of the jar that contains {@link WorkloadHandler}. */
    public static String getHandlerJarPath() {
        return WorkloadHandler.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .getPath();
    }

    /** A request for one of the console's pages. */
    public HttpRequest buildPageRequest(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("Authorization", "Bearer " + token)
                .build();
    }

    public Client getClient() {
        return client;
    }

    @Override
    public void prepareWorkload(Workload workload) throws IOException {
        if (workload.variant() == Workload.Variant.FETCH && nginx == null) {
            nginx = new Nginx(environment);
        }
        if (workload.variant().isEnqueued()) {
            defineQueue(
                    getQueueName(workload),
                    workload.variant() == Workload.Variant.KEYS
                            ? "java: race, concurrency: {max: 1, per: $n % 1000}"
                            : "java: race");
            return;
        }
        if (workload.getFanInWidth() > 0) {
            writeFanInJobFile(workload);
            return;
        }
        writeJobFile(
                "race",
                workload.taskCount(),
                (nginx != null && workload.variant() == Workload.Variant.FETCH
                        ? "get: " + nginx.getBaseUrl() + "${n}"
                        : "java: race"),
                "");
    }

    private static String getQueueName(Workload workload) {
        return workload.variant() == Workload.Variant.KEYS ? "keyed" : "plain";
    }

    /** Defines a queue whose tasks each save one row from {@code source}. */
    public void defineQueue(String name, String source) {
        client.define("""
                name: %s
                steps:
                  - {each: n, queue: true}
                  - {each: stop, %s, fields: {id: .id, body: .}, save: {table: page, key: id, columns: {id: bigint, body: jsonb}}}
                """.formatted(name, source));
    }

    private void writeFanInJobFile(Workload workload) throws IOException {
        Path file = writeJobFile("race", workload.taskCount(), "java: race", "");
        Files.writeString(
                file,
                Files.readString(file).replaceFirst("  - each: n\n.*\n", Matcher.quoteReplacement("""
                - {each: first, range: {from: 1, to: %d, by: %d}}
                - {each: n, range: {from: "${first}", to: "${first + %d}"}}
                """.formatted(
                                        workload.taskCount(), workload.getFanInWidth(), workload.getFanInWidth() - 1)
                                .indent(2)))
                        + "  - {each: summary, after: first, list: []}\n");
    }

    /** Writes a job file with {@code taskCount} tasks that each save one row. {@code settings} is top-level YAML. */
    public Path writeJobFile(String name, int taskCount, String source, String settings) throws IOException {
        return Files.writeString(
                environment.getDirectory().resolve(name + ".yaml"), """
                name: %s
                %s
                steps:
                  - each: n
                    range: {from: 1, to: %d}
                  - each: stop
                    %s
                    fields: {id: .id, body: .}
                    save: {table: page, key: id, columns: {id: bigint, body: jsonb}}
                """.formatted(name, settings, taskCount, source));
    }

    @Override
    public void submitTasks(Workload workload) throws IOException, InterruptedException {
        lastRunId = 0;
        Path jobFile = environment.getDirectory().resolve("race.yaml");
        if (workload.variant().isEnqueued()) {
            enqueueTasks(workload);
        } else if (!workload.isFresh()) {
            lastRunId = client.start(jobFile);
        } else if (environment
                        .startProcess(environment
                                .buildFanoutCommand("run", jobFile.toString())
                                .redirectOutput(ProcessBuilder.Redirect.DISCARD))
                        .waitFor()
                != 0) {
            throw new IllegalStateException("fanout run failed");
        }
    }

    private void enqueueTasks(Workload workload) {
        String queue = getQueueName(workload);
        switch (workload.variant()) {
            case ENQUEUE_ALL ->
                client.enqueueAll(
                        queue,
                        IntStream.rangeClosed(1, workload.taskCount()).boxed().toList());
            case ENQUEUE_ASYNC ->
                CallerThreads.callForEachId(workload.taskCount(), id -> {
                    var unused = client.enqueueAsync(queue, id);
                });
            default -> CallerThreads.callForEachId(workload.taskCount(), id -> client.enqueue(queue, id));
        }
    }

    public long getLastRunId() {
        return lastRunId;
    }

    @Override
    public boolean mayBeComplete() {
        return lastRunId == 0 || hasSucceeded(lastRunId);
    }

    /** Throws if the run ended in any other state, so that no measurement comes from a failed run. */
    public boolean hasSucceeded(long runId) {
        RunSummary summary = client.run(runId);
        if (summary.hasEnded() && !summary.hasSucceeded()) {
            throw new IllegalStateException("the benchmark run failed: " + summary);
        }
        return summary.hasEnded();
    }

    /** Waits for a run without doing any of the scheduler's work. */
    public RunSummary awaitRun(long runId) throws InterruptedException {
        while (!hasSucceeded(runId)) {
            Thread.sleep(250);
        }
        return client.run(runId);
    }

    @Override
    public List<Process> getWorkers() {
        return workers;
    }

    @Override
    public void close() {
        BenchmarkEnvironment.stopProcesses(workers);
        BenchmarkEnvironment.stopProcesses(List.of(scheduler));
        Optional.ofNullable(nginx).ifPresent(Nginx::close);
        client.close();
    }
}
