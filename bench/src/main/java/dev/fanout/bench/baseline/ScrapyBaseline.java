package dev.fanout.bench.baseline;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import dev.fanout.bench.workload.Nginx;
import dev.fanout.bench.workload.SystemUnderTest;
import dev.fanout.bench.workload.Workload;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;

/** One Scrapy process per iteration. {@code BENCH_PYTHON} is a Python interpreter with Scrapy and psycopg. */
public final class ScrapyBaseline implements SystemUnderTest {
    private final BenchmarkEnvironment environment;
    private final Nginx nginx;
    private final List<Process> spiders = new ArrayList<>();

    public ScrapyBaseline(BenchmarkEnvironment environment) throws IOException {
        this.environment = environment;
        nginx = new Nginx(environment);
    }

    @Override
    public boolean needsWarmUp() {
        return false;
    }

    @Override
    public void prepareWorkload(Workload workload) throws IOException {
        Process spider = environment.startProcess(environment.buildCommand(List.of(
                System.getenv().getOrDefault("BENCH_PYTHON", "python3"),
                environment
                        .getRepositoryRoot()
                        .resolve("bench/src/main/python/spider.py")
                        .toString(),
                nginx.getBaseUrl())));
        spiders.add(spider);
        if (spider.inputReader(UTF_8).readLine() == null) {
            throw new IOException("Scrapy did not start; set BENCH_PYTHON, or exclude it with --on");
        }
    }

    @Override
    public void submitTasks(Workload workload) throws IOException {
        try (Writer input = spiders.get(spiders.size() - 1).outputWriter(UTF_8)) {
            input.write(workload.taskCount() + "\n");
        }
    }

    @Override
    public boolean mayBeComplete() {
        return spiders.stream().noneMatch(Process::isAlive);
    }

    @Override
    public List<Process> getWorkers() {
        return List.of();
    }

    @Override
    public void close() {
        BenchmarkEnvironment.stopProcesses(spiders);
        nginx.close();
    }
}
