package dev.fanout.worker.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.dsl.error.StepException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Fuzzes the parsers with malformed Link and Retry-After headers. */
class HeaderFuzzTest {
    private static final URI BASE = URI.create("https://api.example/v1/items");

    private static Arbitrary<String> generateConcatenations(String... fragments) {
        return Arbitraries.of(fragments).list().ofMaxSize(16).map(list -> String.join("", list));
    }

    @Provide
    Arbitrary<String> generateLinkHeaders() {
        return generateConcatenations(
                "<",
                ">",
                ">; rel=next",
                ">; rel=\"prev next\"",
                ";",
                ",",
                " ",
                "\"",
                "\\",
                "=",
                "http://",
                "//",
                "[",
                "]",
                ":",
                "99999",
                "@",
                "%",
                "%zz",
                "#",
                "?",
                "..",
                "/",
                ".",
                "站",
                "\uD800",
                "\0",
                "a",
                "<http://",
                "\\\"".repeat(20_000));
    }

    @Provide
    Arbitrary<String> generateDelays() {
        return generateConcatenations(
                "0",
                "1",
                "9".repeat(400),
                ".",
                "-",
                "+",
                "e",
                " ",
                ",",
                "٣",
                "Wed, ",
                "21 Oct ",
                "31 Feb ",
                "2015 ",
                "9999 ",
                "07:28:00",
                " GMT",
                "NaN");
    }

    @Property(seed = "14", tries = 5_000)
    void linkHeaderYieldsHttpUrlsOrDescriptiveError(@ForAll("generateLinkHeaders") String header) {
        try {
            assertThat(LinkHeaderParser.parse(header, BASE).values())
                    .allMatch(url -> url.getScheme().matches("https?") && url.getRawAuthority() != null);
        } catch (StepException e) {
            assertThat(e.getReason()).isNotBlank().doesNotContain("Exception");
        }
    }

    @Property(seed = "15", tries = 1_000)
    void nextLinkIsParsedAfterAnyQuotedParameter(@ForAll String title) {
        String header =
                "</a>; title=\"" + title.replace("\\", "\\\\").replace("\"", "\\\"") + "\"; rel=prev, </b>; rel=next";
        assertThat(LinkHeaderParser.parse(header, BASE))
                .containsOnlyKeys("prev", "next")
                .containsEntry("next", BASE.resolve("/b"));
    }

    @Property(seed = "16", tries = 5_000)
    void retryAfterIsIgnoredOrClampedToOneHour(
            @ForAll("generateDelays") String value, @ForAll("generateDelays") String date) {
        assertThat(RetryAfterParser.parse(value, date, Instant.EPOCH).orElse(Duration.ZERO))
                .isBetween(Duration.ZERO, RetryAfterParser.MAX_DELAY);
    }
}
