package dev.fanout.commands;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the output and exit codes of CLI commands. */
class CommandsIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    /** Writes a job of 30 tasks, 3 of which get status 404 until {@code isFixed} is true. */
    private Path writePartlyFailingJob(AtomicBoolean isFixed) {
        fixture.httpServer.addRoute(
                "/item",
                request -> request.getLastPathSegment().endsWith("3") && !isFixed.get()
                        ? StubHttpServer.Response.of(404, "gone\033[2J")
                        : StubHttpServer.Response.ofJson("{'id': " + request.getLastPathSegment() + "}"));
        return fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 30));
    }

    @Test
    void interruptedRunCommandLeavesRunResumable() {
        ChildProcess waiting = fixture.startProcess(
                        "run", writePartlyFailingJob(new AtomicBoolean()).toString())
                .awaitLog("Waiting: no worker is running");

        ChildProcess.Result interrupted = waiting.stop();

        assertThat(interrupted.stderr()).contains("fanout wait 1", "fanout cancel 1");
        fixture.startWorker();
        assertThat(fixture.runCommand("wait", "1").stdout()).contains("27 succeeded, 3 dead");
        assertThat(fixture.httpServer.getRequests()).hasSize(30);
    }

    @Test
    void deadTasksOfFailedRunAreReported() {
        fixture.runJob(writePartlyFailingJob(new AtomicBoolean()));

        ChildProcess.Result failed = fixture.runCommand("wait", "1");

        assertThat(failed.exitCode()).isOne();
        assertThat(failed.stdout())
                .contains("27 succeeded, 3 dead", "3 dead in step item", "HTTP 404", "{\"n\":3}", "fanout retry 1")
                .doesNotContain("\033");
        assertThat(fixture.runCommand("tasks", "1", "--state", "dead", "--json")
                        .assertSuccess()
                        .parseJson()
                        .get("tasks"))
                .hasSize(3);
    }

    @Test
    void retryRerunsOnlyDeadTasks() {
        AtomicBoolean isFixed = new AtomicBoolean();
        fixture.runJob(writePartlyFailingJob(isFixed));
        isFixed.set(true);

        assertThat(fixture.runCommand("retry", "1").assertSuccess().stdout()).contains("30 succeeded");

        assertThat(fixture.httpServer.getRequests()).hasSize(33);
        assertThat(fixture.runCommand("runs", fixture.jobName, "--json")
                        .assertSuccess()
                        .parseJson())
                .singleElement()
                .matches(run -> run.get("state").asText().equals("succeeded"));
    }

    @Test
    void cancelEndsDetachedRunWaitingForHandler() {
        fixture.startWorker();
        String id = fixture.runCommand(
                        "run",
                        "--detach",
                        fixture.writeJob("steps: [{each: a, java: absent}]").toString())
                .assertSuccess()
                .stdout()
                .strip();
        ChildProcess waiting = fixture.startProcess("wait", id).awaitLog("no worker has the handler absent");

        fixture.runCommand("cancel", id).assertSuccess();

        assertThat(waiting.awaitExit())
                .matches(result -> result.exitCode() == 1 && result.stdout().contains("was cancelled"));
    }

    @Test
    void commandOnEndedOrUnknownRunIsRejected() {
        long run = fixture.getClient().start(fixture.writeJob("steps: [{each: a, java: absent}]"));
        fixture.getClient().cancel(run);
        String id = String.valueOf(run);

        fixture.runCommand("cancel", id).assertFailure(2, "has ended already");
        fixture.runCommand("dismiss", "9").assertFailure(2, "unknown run 9", id + " (" + fixture.jobName + ")");
    }

    @Test
    void invalidInputFailsBeforeAnyRunStarts() throws IOException {
        String validJobFile =
                fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 1)).toString();
        int closedPort;
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            closedPort = socket.getLocalPort();
        }
        ChildProcess withoutKafka = fixture.startProcess("run", validJobFile, "--kafka", "127.0.0.1:" + closedPort);

        fixture.runCommand("run", "absent.yaml").assertFailure(2, "absent.yaml: no such file");
        fixture.runCommand(
                        "run",
                        fixture.writeFile("bad.yaml", "name: bad\nsteps:\n  - each: a\n    gett: x")
                                .toString())
                .assertFailure(2, "bad.yaml:4", "did you mean get?");
        fixture.runCommand("run", validJobFile, "--handlers", validJobFile).assertFailure(2, "is not a jar");
        fixture.runCommand("worker", "--threads", "0").assertFailure(2, "threads must be from 1");
        fixture.runCommand("run", validJobFile, "--db", "postgres://me:hunter2@127.0.0.1:" + closedPort + "/db")
                .assertFailure(3, "PostgreSQL at 127.0.0.1:" + closedPort + "/db cannot");
        fixture.runCommand("runs", "--db", fixture.getServers().database().replaceFirst(":\\w+@", ":wrong@"))
                .assertFailure(3, "password authentication failed");
        withoutKafka.awaitExit().assertFailure(3, "Kafka at 127.0.0.1:" + closedPort);
        fixture.environment.put("FANOUT_KAFKA", "");
        fixture.runCommand("runs").assertFailure(2, "name both servers");

        assertThat(fixture.countRows("fanout.runs")).isZero();
    }

    @Test
    void newerSchemaVersionIsRejectedAtStartup() {
        fixture.queryRows("update fanout.flyway_schema_history set version = '99' where version = '1'");

        fixture.runCommand("runs").assertFailure(2, "format 99", "upgrade Fanout");
    }

    @Test
    void sqlEscapesUserDataInEveryFormat() {
        String query =
                "select 9007199254740993 as id, '=1+1' as formula, '-5' as number, E'站\\x1b[2J\\n' as \"order\", null as nothing, '{\"a\": [1.50]}'::jsonb as raw";

        assertThat(fixture.runCommand("sql", query).assertSuccess().stdout()).isEqualTo("""
                              id  formula  number  order          nothing  raw
                9007199254740993  =1+1         -5  站\\u001b[2J\\n           {"a":[1.50]}
                """);
        assertThat(fixture.runCommand("sql", query, "--format", "csv")
                        .assertSuccess()
                        .stdout())
                .startsWith("id,formula,number,order,nothing,raw\n9007199254740993,'=1+1,-5,");
        assertThat(fixture.runCommand("sql", query, "--format", "json")
                        .assertSuccess()
                        .stdout())
                .isEqualTo(
                        "[{\"id\":9007199254740993,\"formula\":\"=1+1\",\"number\":\"-5\",\"order\":\"站\\u001B[2J\\n\",\"nothing\":null,\"raw\":{\"a\":[1.50]}}]\n");
    }

    @Test
    void sqlReportsDatabaseError() {
        fixture.runCommand("sql", "select * from absent").assertFailure(2, "\"absent\" does not exist");
    }

    @Test
    void sqlRollsBackUncommittedTransaction() {
        fixture.runCommand("sql", "begin; create table draft ()").assertFailure(2, "rolled back");
        assertThat(fixture.queryRows("select to_regclass('draft')")).containsExactly("null");
    }

    @Test
    void tryTracesOneRowWithoutKafkaOrDatabaseChanges() {
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.queryRows("create table log (id integer)");
        fixture.environment.put("FANOUT_KAFKA", "nothing.invalid:9092");
        Path job = fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 1_000) + """
                  - {each: logged, sql: "insert into log values (${item.id}) returning id + 1 as next"}
                on_success: [{each: hook, post: "SITE/hook"}]
                """);

        String output =
                fixture.runCommand("try", job.toString()).assertSuccess().stdout();

        assertThat(output)
                .contains(
                        "1,000 rows",
                        "GET " + fixture.httpServer.getUrl() + "/item/1",
                        "→ 200",
                        "would save to item, by id",
                        "{\"next\":2}");
        assertThat(fixture.httpServer.getRequests()).hasSize(1);
        assertThat(fixture.queryRows(
                        "select (select count(*) from log), (select count(*) from fanout.job), to_regclass('item')"))
                .containsExactly("0|0|null");
    }

    private void writeScheduledJob() {
        fixture.writeJob(
                "schedule: \"30 2 * * *\"\nzone: Asia/Shanghai\n" + FanoutTestExtension.buildFetchSteps("item", 1));
    }

    @Test
    void checkPrintsNextFireTimesOfValidJob() {
        writeScheduledJob();

        assertThat(fixture.runCommand("check", "jobs").assertSuccess().stdout())
                .contains("is valid", " 02:30:00+08:00");
    }

    @Test
    void checkReportsEveryFileWhenOneIsInvalid() {
        writeScheduledJob();
        fixture.writeJob("reads", "steps: [{each: row, file: absent.csv}]");

        ChildProcess.Result checked = fixture.runCommand("check", "jobs");

        checked.assertFailure(2, "absent.csv: no such file");
        assertThat(checked.stdout()).contains(fixture.jobName + " is valid");
    }

    @Test
    void kubernetesServiceVariableIsIgnored() {
        fixture.startProcess(Map.of("FANOUT_PORT", "tcp://127.0.0.1:80"), "worker")
                .awaitLog("is up")
                .stop()
                .assertSuccess();
    }

    @ParameterizedTest
    @CsvSource({
        "worker, group.protocol=consumer;session.timeout.ms=45000, session.timeout.ms",
        "up, request.timeout.ms=60000;delivery.timeout.ms=1000, delivery.timeout.ms"
    })
    void contradictoryKafkaSettingsStopService(String command, String properties, String expectedSetting) {
        String file = fixture.writeKafkaConfig(properties.split(";", -1));

        ChildProcess.Result result = fixture.runCommand(command, "--kafka-config", file, "--port", "0");

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.stderr().lines())
                .last()
                .asString()
                .contains("Kafka's client settings are invalid", expectedSetting);
    }
}
