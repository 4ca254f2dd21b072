package dev.fanout.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.cli.Main;
import dev.fanout.cli.demo.SampleSite;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests commands with no servers configured, which start the embedded Kafka and PostgreSQL. */
class EmbeddedIT {
    @TempDir
    Path parent;

    private final List<ChildProcess> processes = new ArrayList<>();
    private final StubHttpServer httpServer = new StubHttpServer();

    private Path getWorkingDirectory() {
        return parent.resolve("working directory");
    }

    @BeforeEach
    void createWorkingDirectory() throws IOException {
        Files.createDirectory(getWorkingDirectory());
    }

    @AfterEach
    void stopProcesses() {
        httpServer.close();
        processes.forEach(ChildProcess::stop);
    }

    private ChildProcess startProcess(String... arguments) {
        ChildProcess process = new ChildProcess(
                ChildProcess.buildJavaCommand(Main.class.getName(), arguments), getWorkingDirectory(), Map.of());
        processes.add(process);
        return process;
    }

    private ChildProcess.Result runCommand(String... arguments) {
        return startProcess(arguments).awaitExit();
    }

    private void assertServersHaveStopped() throws IOException {
        assertThat(getWorkingDirectory().resolve(".fanout/postgres/data/postmaster.pid"))
                .doesNotExist();
        try (FileChannel lockFile =
                FileChannel.open(getWorkingDirectory().resolve(".fanout/kafka-alive.lock"), StandardOpenOption.WRITE)) {
            assertThat(lockFile.tryLock()).as("the lock that the broker holds").isNotNull();
        }
    }

    @Test
    void readOnlyCommandCreatesNoDataDirectory() {
        assertThat(runCommand("runs", "--json").assertSuccess().stdout()).isEqualTo("[]\n");
        assertThat(getWorkingDirectory().resolve(".fanout"))
                .as("a read-only command creates no data directory")
                .doesNotExist();
    }

    @Test
    void demoPersistsTwentyThousandCorrectRows() throws IOException {
        assertThat(runCommand("demo", "--sample-delay", "2ms").assertSuccess().stdout())
                .contains("20,000 succeeded", "attempts retried", "fanout sql");

        assertServersHaveStopped();
        JsonNode rows = runCommand("sql", "select * from stop", "--json")
                .assertSuccess()
                .parseJson();
        assertThat(rows).hasSize(20_000).allSatisfy(row -> {
            JsonNode stop = SampleSite.generateStop(
                    row.get("line").asInt(), row.get("seq").asInt());
            assertThat(List.of(row.get("name"), row.get("lat"), row.get("lon")))
                    .containsExactly(stop.get("name"), stop.at("/location/lat"), stop.at("/location/lon"));
        });
        assertThat(runCommand("sql", "select count(distinct worker) from fanout.tasks", "--format", "csv")
                        .assertSuccess()
                        .stdout())
                .endsWith("\n3\n");
    }

    @Test
    void restartedCommandResumesActiveRunOnSharedServers() throws IOException {
        AtomicInteger delayMillis = new AtomicInteger(500);
        httpServer.addDelayedRoute("/item", delayMillis::get);
        Files.writeString(
                getWorkingDirectory().resolve("job.yaml"),
                "name: job\n" + FanoutTestExtension.buildFetchSteps("item", 600).replace("SITE", httpServer.getUrl()));
        ChildProcess killed = startProcess("run", "job.yaml");
        ChildProcess concurrentCommand = startProcess("sql", "select 1");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(httpServer.getRequests()).hasSizeGreaterThan(30));
        concurrentCommand.awaitExit();
        killed.kill();

        ChildProcess restarted = startProcess("run", "job.yaml").awaitLog("Run 1 of job is still active");
        assertThat(runCommand("sql", "select count(*) from fanout.runs", "--format", "csv")
                        .assertSuccess()
                        .stdout())
                .isEqualTo("count\n1\n");

        delayMillis.set(0);
        assertThat(restarted.awaitExit().assertSuccess().stdout()).contains("600 succeeded");
        assertThat(httpServer.countDuplicateRequests()).isLessThanOrEqualTo(20);
        assertServersHaveStopped();
    }

    @Test
    void runResumesAfterNextCommandRestartsKilledServers() throws IOException {
        httpServer.addDelayedRoute("/item", 20);
        Files.writeString(
                getWorkingDirectory().resolve("job.yaml"),
                "name: job\n"
                        + FanoutTestExtension.buildFetchSteps("item", 3_000).replace("SITE", httpServer.getUrl()));
        ChildProcess run = startProcess("run", "job.yaml", "--max-poll-records", "10");
        FanoutTestExtension.waitUntilAsserted(
                () -> assertThat(httpServer.getRequests()).hasSizeGreaterThan(300));

        for (String file : List.of("postgres/data/postmaster.pid", "kafka/ready")) {
            long pid = Long.parseLong(
                    Files.readString(getWorkingDirectory().resolve(".fanout").resolve(file))
                            .split("\\s", -1)[0]);
            assertThat(ProcessHandle.of(pid).orElseThrow().destroyForcibly()).isTrue();
        }
        run.awaitLog("Waiting: PostgreSQL");
        runCommand("lag").assertSuccess();

        assertThat(run.awaitExit().assertSuccess().stdout())
                .contains("3,000 succeeded")
                .doesNotContain("retried");
        assertThat(httpServer.countDuplicateRequests()).isZero();
    }

    @Test
    void serversStopWhenUpIsKilledAfterScheduledRun() throws IOException {
        httpServer.addDelayedRoute("/item", 0);
        Files.writeString(
                Files.createDirectory(getWorkingDirectory().resolve("jobs")).resolve("job.yaml"),
                "name: job\nschedule: \"*/2 * * * * *\"\n"
                        + FanoutTestExtension.buildFetchSteps("item", 5).replace("SITE", httpServer.getUrl()));

        startProcess("up", "--workers", "2")
                .awaitLog("Run 1 of job succeeded: 5 tasks")
                .kill();

        FanoutTestExtension.waitUntilAsserted(this::assertServersHaveStopped);
    }

    @Test
    void serversBindNewPortsWhenPreviousPortsAreInUse() throws IOException {
        httpServer.addDelayedRoute("/item", 0);
        Files.writeString(
                getWorkingDirectory().resolve("job.yaml"),
                "name: job\n" + FanoutTestExtension.buildFetchSteps("item", 5).replace("SITE", httpServer.getUrl()));
        runCommand("run", "job.yaml").assertSuccess();

        try (ServerSocket kafka = bindServerPort("kafka");
                ServerSocket postgres = bindServerPort("postgres")) {
            assertThat(runCommand("run", "job.yaml").assertSuccess().stdout()).contains("Run 2", "5 succeeded");
        }
    }

    private ServerSocket bindServerPort(String server) throws IOException {
        int port = Integer.parseInt(Files.readString(getWorkingDirectory().resolve(".fanout/" + server + "/port")));
        return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
    }
}
