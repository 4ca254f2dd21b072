package dev.fanout.released;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.cli.CommandHelp;
import dev.fanout.console.WebServer;
import dev.fanout.console.web.Console;
import dev.fanout.console.web.TokenAuthenticator;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.kafka.TaskMessage;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Pins the names that users' scripts, dashboards and queries depend on. */
class ReleasedInterfacesIT {
    private static final String TOKEN = "a-token-for-this-test";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private String baseUrl;

    /** Runs a job with one task that succeeds and one that is dead, so that every report has all its members. */
    private Path runJob() {
        fixture.httpServer.addDelayedRoute("/item/1", 0);
        Path file = fixture.writeJob(FanoutTestExtension.buildFetchSteps("item", 2));
        fixture.runJob(file);
        return file;
    }

    private void startServer() throws IOException {
        WebServer server =
                fixture.closeAfterTest(new WebServer("127.0.0.1", 0, new Console(new TokenAuthenticator(TOKEN))));
        server.bindMonitoring(fixture.startWorker());
        server.bindMonitoring(fixture.getRuntime());
        baseUrl = "http://127.0.0.1:" + server.getPort();
    }

    private String sendRequest(String method, String path, String body) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(baseUrl + path.replace("JOB", fixture.jobName)))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .header("Authorization", "Bearer " + TOKEN)
                .build();
        return HttpClient.newHttpClient()
                .sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .join()
                .body();
    }

    private static Stream<String> listKeyPaths(String prefix, JsonNode value) {
        if (value.isArray()) {
            return value.valueStream().flatMap(item -> listKeyPaths(prefix + "[]", item));
        }
        return value.propertyStream().flatMap(member -> {
            String path = prefix + "." + member.getKey();
            return Stream.concat(Stream.of(path), listKeyPaths(path, member.getValue()));
        });
    }

    @Test
    void commandJsonKeysAreUnchanged() throws IOException {
        String file = runJob().toString();

        GoldenFile.assertMatches(
                "command-json.txt",
                Stream.of(
                                "check FILE",
                                "jobs",
                                "runs",
                                "tasks 1",
                                "lag",
                                "wait 1",
                                "replay JOB --since 1h --dry-run",
                                "dismiss 1")
                        .flatMap(command -> {
                            String[] arguments = Stream.of((command + " --json").split(" "))
                                    .map(word ->
                                            word.replace("JOB", fixture.jobName).replace("FILE", file))
                                    .toArray(String[]::new);
                            return listKeyPaths(
                                    arguments[0] + " ",
                                    fixture.runCommand(arguments).parseJson());
                        }));
    }

    @Test
    void apiJsonKeysAreUnchanged() throws IOException {
        startServer();
        runJob();

        GoldenFile.assertMatches("api-json.txt", """
                GET /api/jobs
                GET /api/jobs/JOB
                GET /api/jobs/JOB/lag
                GET /api/runs
                GET /api/runs/1
                GET /api/runs/1/tasks
                GET /api/runs/1/tasks/1
                GET /api/runs/99
                GET /api/workers
                POST /api/jobs/JOB/replay
                POST /api/jobs/JOB/pause
                POST /api/runs/1/retry
                POST /api/runs/1/cancel
                POST /api/runs/1/dismiss
                POST /api/jobs/JOB/resume
                POST /api/jobs/JOB/run
                """.lines().flatMap(route -> {
            String[] parts = route.split(" ", -1);
            String body = route.endsWith("replay") ? "{\"since\": \"1h\", \"dry_run\": true}" : "";
            return listKeyPaths(route + " ", Json.parseStored(sendRequest(parts[0], parts[1], body)));
        }));
    }

    @Test
    void metricNamesAndLabelsAreUnchanged() throws IOException {
        startServer();
        fixture.httpServer.addDelayedRoute("/item", 0);
        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 1));

        GoldenFile.assertMatches(
                "metrics.txt",
                sendRequest("GET", "/metrics", "")
                        .lines()
                        .filter(line -> line.startsWith("fanout_"))
                        .map(line -> line.substring(0, line.lastIndexOf(' '))
                                .replaceAll("(job_name|worker|partition)=\"[^\"]*\"", "$1")));
    }

    @Test
    void viewColumnsAreUnchanged() throws IOException {
        GoldenFile.assertMatches("views.txt", fixture.queryRows("""
                select table_name, ordinal_position, column_name, data_type from information_schema.columns
                where table_schema = 'fanout' and table_name in ('runs', 'tasks')
                """).stream());
    }

    @Test
    void kafkaMessageIsUnchanged() throws IOException {
        assertThat(new String(new TaskMessage(1, "12af7dcd5441", "stored", 3, "square", 9, 1).toBytes(), UTF_8))
                .isEqualTo(IOUtils.resourceToString("/formats/task-message-1.json", UTF_8));
    }

    @Test
    void commandsAndOptionsInHelpAreUnchanged() throws IOException {
        Stream<String> commands = Pattern.compile("(?m)^  ([a-z][a-z-]*)  ")
                .matcher(fixture.runCommand("--help").stdout())
                .results()
                .map(line -> line.group(1));

        GoldenFile.assertMatches(
                "help.txt",
                commands.flatMap(command -> Pattern.compile("(?m)^ {2,6}(?:-\\w, )?(--[a-z-]+)")
                        .matcher(CommandHelp.renderHelp(command))
                        .results()
                        .map(option -> command + " " + option.group(1))));
    }
}
