package dev.fanout.worker.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.parser.JobFileParser;
import dev.fanout.worker.internal.request.CookieJar;
import dev.fanout.worker.internal.request.OriginAllowlist;
import dev.fanout.worker.internal.request.PreparedRequest;
import dev.fanout.worker.internal.request.RequestFactory;
import dev.fanout.worker.internal.request.SecretRedactor;
import dev.fanout.worker.internal.request.Urls;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests URL encoding, header parsing and secret redaction. */
class HttpTextTest {
    private static final URI BASE = URI.create("https://api.example/v1/items?page=1");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ?page=2              | https://api.example/v1/items?page=2
            next one#top         | https://api.example/v1/next%20one
            ../v2/a:b            | https://api.example/v2/a:b
            //CDN.example:8443   | https://cdn.example:8443/
            http://例子.example?q=站 | http://xn--fsqu00a.example/?q=%E7%AB%99
            """)
    void linksResolveWithBrowserSemantics(String link, String expected) {
        assertThat(Urls.resolve(BASE, link)).hasToString(expected);
    }

    @Property(seed = "10")
    void encodedValueRoundTripsAsOnePathSegment(@ForAll String value) {
        URI url = Urls.parse("http://a/x" + Urls.encode(value) + "/end");

        assertThat(url.getRawPath().split("/", -1)).hasSize(3);
        assertThat(url.getPath()).isEqualTo("/x" + value + "/end");
    }

    @Test
    void linkHeaderParsesDelimitersInQuotedParameters() {
        String header =
                "</a,b>; title=\"x, <y>; rel=\\\"next\\\"\"; rel=prev, <?page=2>;REL=\"Next last\", <mailto:a@b>; rel=author";

        assertThat(LinkHeaderParser.parse(header, BASE).toString())
                .isEqualTo(
                        "{prev=https://api.example/a,b, next=https://api.example/v1/items?page=2, last=https://api.example/v1/items?page=2}");
    }

    private static Optional<Duration> parseRetryAfter(String value) {
        return RetryAfterParser.parse(value, "Wed, 21 Oct 2015 07:28:00 GMT", Instant.EPOCH);
    }

    @Test
    void retryAfterNumberIsParsedAsSeconds() {
        assertThat(parseRetryAfter("120")).contains(Duration.ofMinutes(2));
    }

    @Test
    void retryAfterIsClampedToOneHour() {
        assertThat(parseRetryAfter("99999999999999999999999")).contains(Duration.ofHours(1));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Wed, 21 Oct 2015 07:28:30 GMT | PT30S
            Wed, 21 Oct 2015 07:00:00 GMT | PT0S
            """)
    void retryAfterDateIsRelativeToServerTime(String value, Duration expected) {
        assertThat(parseRetryAfter(value)).contains(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"-5", "soon"})
    void invalidRetryAfterIsIgnored(String value) {
        assertThat(parseRetryAfter(value)).isEmpty();
    }

    @Test
    void markerIsRestoredOnlyForOriginThatEchoedSecret() {
        SecretRedactor redactor = new SecretRedactor(Set.of("KEY"), Map.of("KEY", "top secret"));

        String redacted = redactor.redactSecrets("https://api.example/next?key=top%20secret", "https://api.example");

        assertThat(redacted).doesNotContain("secret");
        assertThat(redactor.restoreSecrets(Urls.parse(redacted)))
                .hasToString("https://api.example/next?key=top%20secret");
        assertThat(redactor.restoreSecrets(Urls.parse(redacted.replace("api.example", "other.example")))
                        .toString())
                .doesNotContain("secret");
    }

    private static PreparedRequest buildFirstRequest(String step, String row) {
        JobDefinition job =
                JobFileParser.parse("job", "name: job\nsteps: [{each: a, list: [1]}, {each: b, " + step + "}]");
        RequestFactory requestFactory = new RequestFactory(job, Map.of("KEY", "k+y&more"));
        StepSource.Request request =
                (StepSource.Request) job.steps().steps().get(1).source();
        Variables input = Variables.ofZone(job.zone()).with("a", TextNode.valueOf(row));
        return requestFactory.buildRequest(
                request, input.with("page", requestFactory.evaluateFirstPage(request, input)), null);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            post: '${page}', page: {first: 'http://a/${a}/x?k=${env.KEY}', next: .n}     | http://a/C%23/x?k=k%2By%26more
            post: 'http://a/?from=${page}&tag=${a}', page: {next: .n}                    | http://a/?tag=C%23
            post: '${page}', query: {$top: 5}, page: {first: '${a.x? // "http://a/?$top=9"}', next: .n} | http://a/?$top=9
            """)
    void firstPageUrlIsEncodedLikeOtherRequests(String step, String expected) {
        assertThat(buildFirstRequest(step, "C#").uri()).hasToString(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "post: '${page}', page: {first: '${a}?k=${env.KEY}', next: .n}",
                "post: '${a}/${page}', headers: {K: '${env.KEY}'}, page: {first: 1, next: .n}"
            })
    void secretIsNotSentToDataDerivedOrigin(String step) {
        assertThatThrownBy(() -> buildFirstRequest(step, "http://other.example"))
                .hasMessageContaining("which the job file does not name");
    }

    @Test
    void keyInSecretUrlIsRedactedInLinkPathAndQuery() {
        SecretRedactor redactor =
                new SecretRedactor(Set.of("FEED"), Map.of("FEED", "https://api.example/items?key=abcd1234efgh5678"));
        byte[] body = "[\"/items?page=2&key=abcd1234efgh5678\", \"/abcd1234efgh5678/x\"]".getBytes(UTF_8);

        String redacted = new String(
                redactor.redactEchoedSecrets(
                        body, new PreparedRequest("GET", BASE, List.of(), null, false, 0, CookieJar.NONE)),
                UTF_8);

        assertThat(redacted).doesNotContain("abcd");
        assertThat(redactor.restoreSecrets(redacted, "https://api.example").getBytes(UTF_8))
                .isEqualTo(body);
    }

    @Test
    void truncatedSecretIsMasked() {
        assertThat(new SecretRedactor(Set.of("KEY"), Map.of("KEY", "abcdefghijklmnop"))
                        .maskSecrets("token 'abcdefghijk…'"))
                .isEqualTo("token '${env.KEY}…'");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            https://api.example/${a}          | https://api.example       | true
            https://api.example/${a}          | http://api.example        | false
            https://api.example:443/          | https://api.example       | true
            https://${a}.api.example/         | https://eu.api.example    | true
            https://${a}.api.example/         | https://api.example.other | false
            https://${a}.example/             | https://any.example       | false
            https://api.example${a}           | https://api.example.other | false
            http://localhost:${a}/            | http://localhost:8080     | true
            ${a}                              | https://api.example       | false
            ${env.SITE}/x                     | https://env.example       | true
            """)
    void allowlistContainsOnlyOriginsDeclaredInJobFile(String url, String origin, boolean expectedAllowed) {
        JobDefinition job =
                JobFileParser.parse("job", "name: job\nsteps: [{each: a, list: [1]}, {each: b, post: '" + url + "'}]");

        assertThat(new OriginAllowlist(job, new SecretRedactor(job.secrets(), Map.of("SITE", "https://env.example/")))
                        .contains(origin))
                .isEqualTo(expectedAllowed);
    }

    @ParameterizedTest
    @CsvSource({
        "30, PT30S",
        "1700000090, PT1M30S",
        "1700000090000, PT1M30S",
        "2023-11-14T22:15:20Z, PT2M",
        "6m0s, PT6M",
        "soon, PT1M",
        "1600000000, PT0S"
    })
    void quotaResetIsParsedAsDelay(String reset, Duration expected) {
        Map<String, String> headers = Map.of("x-ratelimit-remaining", "0", "x-ratelimit-reset", reset);

        assertThat(RateLimitResetParser.parse(headers, Instant.ofEpochSecond(1_700_000_000)))
                .contains(expected);
    }
}
