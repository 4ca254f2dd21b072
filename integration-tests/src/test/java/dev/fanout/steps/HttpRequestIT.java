package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.testsupport.StubHttpServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the requests that HTTP steps send: headers, encoding and redirects. */
class HttpRequestIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @Test
    void defaultUserAgentNamesFanout() {
        fixture.httpServer.addDelayedRoute("/item", 0);

        fixture.runJob(FanoutTestExtension.buildFetchSteps("item", 1));

        assertThat(fixture.httpServer.getRequests("/item").get(0).getHeader("User-Agent"))
                .startsWith("Fanout/");
    }

    /** Posts each of {@code values} in the path, the query, a form field and a header. */
    private RunSummary postValues(String values) {
        fixture.httpServer.addRoute("/", request -> StubHttpServer.Response.ofJson("{}"));
        return fixture.runJob("""
                steps:
                  - {each: v, list: %s}
                  - each: sent
                    post: SITE/in/${v}/end?q=${v}
                    form: {f: "${v}", many: [1, 2]}
                    headers: {X-Value: "${v}"}
                """.formatted(values));
    }

    @Test
    void valuesAreEncodedOnce() {
        RunSummary run = postValues("[\"a/b?c#d\", \"50% é 站&x=1\"]");

        String encodedValue = "50%25%20%C3%A9%20%E7%AB%99%26x%3D1";
        assertThat(fixture.httpServer.getRequestTargets())
                .containsExactlyInAnyOrder(
                        "/in/a%2Fb%3Fc%23d/end?q=a%2Fb%3Fc%23d", "/in/" + encodedValue + "/end?q=" + encodedValue);
        assertThat(fixture.httpServer.getRequests("/in/50").get(0).body())
                .isEqualTo("f=" + encodedValue + "&many=1&many=2");
        assertThat(fixture.listDeadTaskErrors(run)).isEmpty();
    }

    @Test
    void valueThatWouldChangeRequestStructureFailsTask() {
        RunSummary run = postValues("[\"line\\r\\nX-Evil: 1\", \"..\", \"\", null]");

        assertThat(fixture.listDeadTaskErrors(run))
                .containsExactly(
                        "the value of the header X-Value contains a line break or a control character",
                        "${v} is \"..\", which would change the URL's path",
                        "${v} is \"\", which would change the URL's path",
                        "${v} is null");
        assertThat(fixture.httpServer.getRequestTargets()).isEmpty();
    }

    @Test
    void wholeUrlFromDataIsNotDoubleEncoded() {
        fixture.httpServer.addRoute("/", request -> StubHttpServer.Response.ofJson("{}"));

        fixture.runJob("""
                steps:
                  - {each: url, list: ["SITE/whole/a%2Fb c/站?x=%26|y#part"]}
                  - {each: sent, post: "${url}"}
                """);

        assertThat(fixture.httpServer.getRequestTargets()).containsExactly("/whole/a%2Fb%20c/%E7%AB%99?x=%26%7Cy");
    }

    /** Posts to one redirect for each of {@code statuses}. The redirect with status 301 is a loop. */
    private RunSummary postToRedirects(String statuses) {
        fixture.httpServer
                .addRoute(
                        "/from",
                        request -> StubHttpServer.Response.of(Integer.parseInt(request.getLastPathSegment()), "")
                                .withHeader("Location", "/to/" + request.getLastPathSegment()))
                .addRoute(
                        "/to",
                        request -> request.getLastPathSegment().equals("301")
                                ? StubHttpServer.Response.of(302, "").withHeader("Location", "/from/301")
                                : StubHttpServer.Response.of(204, ""));

        return fixture.runJob("""
                http: {rate: 100/s}
                steps:
                  - {each: status, list: [%s]}
                  - {each: sent, post: "SITE/from/${status}", json: {n: "${status}"}, expect: .ok}
                """.formatted(statuses));
    }

    @Test
    void redirectStatusDeterminesMethod() {
        RunSummary run = postToRedirects("303, 307");

        assertThat(fixture.listDeadTaskErrors(run)).isEmpty();
        assertThat(fixture.httpServer.getRequests("/to/303"))
                .map(request -> request.method() + request.body())
                .containsExactly("GET");
        assertThat(fixture.httpServer.getRequests("/to/307"))
                .map(request -> request.method() + request.body())
                .containsExactly("POST{\"n\":307}");
    }

    @Test
    void redirectLoopFailsTask() {
        RunSummary run = postToRedirects("301");

        assertThat(fixture.listDeadTaskErrors(run)).singleElement().asString().contains("limit of 10 redirects");
    }
}
