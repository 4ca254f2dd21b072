package dev.fanout.bench.workload;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.api.Servers;
import dev.fanout.embedded.EmbeddedCluster;
import dev.fanout.store.cluster.InstallationRepository;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.sink.JdbcJsonMapper;
import dev.fanout.store.sink.UserSqlExecutor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** New embedded servers, shared by all systems under test, and the processes that use them. */
public final class BenchmarkEnvironment implements AutoCloseable {
    private final Path repositoryRoot = Path.of(System.getProperty("fanout.root"));
    private final Path directory = Files.createTempDirectory("fanout-bench");
    private final EmbeddedCluster cluster = EmbeddedCluster.attach(directory.resolve("home"), true);
    private final Database database = Database.open(cluster.getServers().database());
    private final SharedWorkloadState workloadState = new SharedWorkloadState(directory.resolve("workload-state"));
    private final List<Process> processes = new CopyOnWriteArrayList<>();

    public BenchmarkEnvironment() throws IOException {
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        executeQuery(
                "create table page (id bigint primary key, body jsonb, stored_at timestamptz default clock_timestamp())");
    }

    public Servers getServers() {
        return cluster.getServers();
    }

    public String getJdbcUrl() {
        return requireNonNull(cluster.getEnvironment().get("FANOUT_DB"));
    }

    public SharedWorkloadState getWorkloadState() {
        return workloadState;
    }

    /** Returns the root directory of the repository. */
    public Path getRepositoryRoot() {
        return repositoryRoot;
    }

    public Path getDirectory() {
        return directory;
    }

    /** Builds a command whose environment has the server addresses and the path of the workload state file. */
    public ProcessBuilder buildCommand(List<String> arguments) {
        ProcessBuilder builder = new ProcessBuilder(arguments)
                .directory(directory.toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment()
                .putAll(Map.of(
                        "FANOUT_KAFKA",
                        getServers().kafka(),
                        "FANOUT_KAFKA_CONFIG",
                        requireNonNull(cluster.getEnvironment().get("FANOUT_KAFKA_CONFIG")),
                        "FANOUT_DB",
                        getServers().database(),
                        "FANOUT_LOG_LEVEL",
                        System.getenv().getOrDefault("FANOUT_LOG_LEVEL", "warn"),
                        SharedWorkloadState.STATE_FILE_VARIABLE,
                        directory.resolve("workload-state").toString()));
        return builder;
    }

    /** Builds a command that runs Fanout's launcher with {@code arguments}. */
    public ProcessBuilder buildFanoutCommand(String... arguments) {
        return buildCommand(
                Stream.concat(Stream.of(repositoryRoot.resolve("fanout").toString()), Stream.of(arguments))
                        .toList());
    }

    public Process startProcess(ProcessBuilder command) throws IOException {
        Process process = command.start();
        processes.add(process);
        return process;
    }

    /** Starts the same command for each worker, numbered from 0. */
    public List<Process> startWorkers(ProcessBuilder command, int workerCount) throws IOException {
        List<Process> workers = new ArrayList<>();
        for (int i = 0; i < workerCount; i++) {
            command.environment().put(SharedWorkloadState.WORKER_INDEX_VARIABLE, String.valueOf(i));
            workers.add(startProcess(command));
        }
        return workers;
    }

    public static void stopProcesses(List<Process> processes) {
        processes.forEach(Process::destroy);
        processes.forEach(process -> process.onExit().join());
    }

    public List<JsonNode> executeQuery(String sql) {
        List<JsonNode> rows = new ArrayList<>();
        new UserSqlExecutor(database).execute(sql, JdbcJsonMapper.createObjectHandler(rows::add));
        return rows;
    }

    /** Returns the first column of the first row of {@code sql}, as a number. */
    public double queryNumber(String sql) {
        return executeQuery(sql).get(0).elements().next().asDouble();
    }

    Instant getDatabaseTime() {
        return database.query(InstallationRepository::getDatabaseTime);
    }

    @Override
    public synchronized void close() {
        stopProcesses(processes);
        database.close();
        cluster.close();
        FileUtils.deleteQuietly(directory.toFile());
    }
}
