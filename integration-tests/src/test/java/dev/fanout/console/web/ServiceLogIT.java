package dev.fanout.console.web;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the logs of services that serve the console. */
class ServiceLogIT {
    private static final String TOKEN = "a-provided-token-value";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private Path writeFailingJob() {
        return fixture.writeJob(FanoutTestExtension.buildFetchSteps("absent", 1));
    }

    /** Runs a failing job under {@code fanout up} with a provided token, and returns the JSON log lines. */
    private List<JsonNode> collectJsonLogLines() {
        Path job = writeFailingJob();
        ChildProcess service =
                fixture.startProcess(Map.of("FANOUT_TOKEN", TOKEN, "FANOUT_LOG_FORMAT", "json"), "up", "--port", "0");
        fixture.getClient().start(job);
        return service.awaitLog("is dead")
                .stop()
                .stderr()
                .lines()
                .map(Json::parseStored)
                .toList();
    }

    @Test
    void generatedTokenIsLoggedAsSignInLink() throws IOException, InterruptedException {
        writeFailingJob();

        ChildProcess service = fixture.startProcess("scheduler", "jobs", "--port", "0", "--log-level", "error")
                .awaitLog("?token=");

        URI link = URI.create(service.readStderr().replaceFirst("(?s).*console is at (\\S+).*", "$1"));
        assertThat(link.getHost()).isEqualTo("127.0.0.1");
        HttpResponse<Void> response = HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(link.resolve("/absent"))
                                .header("X-Fanout-Token", link.getQuery().replace("token=", ""))
                                .build(),
                        HttpResponse.BodyHandlers.discarding());
        assertThat(response.statusCode()).isEqualTo(404);
    }

    @Test
    void providedTokenIsNotLogged() {
        assertThat(collectJsonLogLines().toString())
                .contains("The console is at")
                .doesNotContain(TOKEN);
    }

    @Test
    void jsonLogIncludesTaskContext() {
        assertThat(collectJsonLogLines())
                .anyMatch(line -> line.path("message").asText().contains("HTTP 404")
                        && line.path("job").asText().equals(fixture.jobName)
                        && line.path("run").asInt() == 1
                        && line.path("task").asInt() == 1);
    }
}
