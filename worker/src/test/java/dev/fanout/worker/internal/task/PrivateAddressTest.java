package dev.fanout.worker.internal.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.input.TaskInput;
import dev.fanout.dsl.input.TaskInputCodec;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.time.NanoClock;
import dev.fanout.testsupport.StubHttpServer;
import dev.fanout.worker.internal.http.HttpRequestExecutor;
import dev.fanout.worker.internal.ratelimit.RateLimiter;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A public host must not direct requests to the worker's private network. Names resolve through a fake resolver, and
 * every request goes to a loopback proxy that stubs all hosts, so nothing is sent to any of these addresses.
 */
class PrivateAddressTest {
    private static final Map<String, String> ADDRESSES = Map.of(
            "shop.example", "203.0.113.7",
            "cdn.example", "203.0.113.8",
            "named.example", "10.1.2.3",
            "intranet.example", "192.168.0.9",
            "link-local.example", "169.254.7.7",
            "loopback.example", "127.0.0.2",
            "carrier.example", "100.64.0.1",
            "unique-local.example", "fd00::1",
            "nat64.example", "64:ff9b::a00:1");

    private final StubHttpServer proxy = new StubHttpServer()
            .addRoute(
                    "/redirect",
                    request -> StubHttpServer.Response.of(302, "")
                            .withHeader("Location", "http://" + request.getParameter("to") + "/end"))
            .addRoute(
                    "/link",
                    request ->
                            StubHttpServer.Response.ofJson("{'url': 'http://" + request.getParameter("to") + "/end'}"))
            .addRoute("/end", request -> StubHttpServer.Response.ofJson("{}"));
    private final HttpRequestExecutor requestExecutor = new HttpRequestExecutor(
            Map.of("http_proxy", proxy.getUrl()),
            RateLimiter.UNLIMITED,
            1,
            1 << 20,
            host -> InetAddress.getAllByName(ADDRESSES.getOrDefault(host, "127.0.0.1")));

    @AfterEach
    void close() {
        requestExecutor.close();
        proxy.close();
    }

    /** Runs a request, and then one to the URL in its response if there is one. */
    private void fetchAndFollowUrl(String firstUrl) {
        JobDefinition job = JobFileParser.parse("job", """
                name: job
                steps:
                  - {each: first, get: "%s"}
                  - {each: second, post: "${first.url}"}
                  - {each: third, post: "http://named.example/"}
                """.formatted(firstUrl));
        StepSourceRunner runner = new StepSourceRunner(Map.of(), requestExecutor, Map.of());
        BiFunction<String, Variables, StepResult> run = (step, input) -> runner.run(
                new StepSourceRunner.Invocation(
                        job, job.steps(), job.steps().findStep(step), TaskInput.atStepStart(input), 1, 1, 1, 1),
                new Attempt(NanoClock.SYSTEM),
                null,
                null);
        StepResult.Rows first = (StepResult.Rows) run.apply("first", Variables.ofZone(job.zone()));
        if (first.rows().get(0).has("url")) {
            // Encode the task input as the store does.
            JsonNode storedInput = Json.parseStored(TaskInputCodec.encode(
                    TaskInput.atStepStart(
                            first.variables().with("first", first.rows().get(0))),
                    job.steps(),
                    List.of("first")));
            var unused = run.apply("second", Variables.ofZone(job.zone()).withAll(storedInput));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"intranet", "link-local", "loopback", "carrier", "unique-local", "nat64"})
    void redirectOrLinkFromPublicHostToPrivateAddressIsRejected(String target) {
        for (String mechanism : List.of("redirect", "link")) {
            assertThatThrownBy(
                            () -> fetchAndFollowUrl("http://shop.example/" + mechanism + "?to=" + target + ".example"))
                    .hasMessageContaining("private address");
        }
        assertThat(proxy.getRequestTargets()).hasSize(2).allMatch(url -> url.startsWith("http://shop.example/"));
    }

    @ParameterizedTest
    @CsvSource({"shop, cdn", "shop, named", "named, intranet"})
    void publicAllowlistedAndPrivateToPrivateTargetsAreFollowed(String from, String to) {
        for (String mechanism : List.of("redirect", "link")) {
            fetchAndFollowUrl("http://" + from + ".example/" + mechanism + "?to=" + to + ".example");
        }
        assertThat(proxy.getRequests("http://" + to + ".example/end")).hasSize(2);
    }
}
