package dev.fanout.dsl.error;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureTest {
    private static final Failure UNAVAILABLE = Failure.retryable(ErrorCode.HTTP_STATUS, "HTTP 503")
            .withRequest("GET http://a.example/1")
            .withDetail("; the body starts: busy");

    @Test
    void messageStartsWithRequest() {
        assertThat(UNAVAILABLE.formatMessage()).isEqualTo("GET http://a.example/1: HTTP 503; the body starts: busy");
    }

    @Test
    void headlineStartsWithCause() {
        assertThat(UNAVAILABLE.formatHeadline())
                .isEqualTo("HTTP 503 from GET http://a.example/1; the body starts: busy");
    }

    @Test
    void fingerprintIgnoresRequestAndDetail() {
        assertThat(UNAVAILABLE
                        .withRequest("GET http://b.example/")
                        .withDetail("")
                        .computeFingerprint())
                .isEqualTo(UNAVAILABLE.computeFingerprint());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        HTTP_STATUS | HTTP 500                     | HTTP 503                    | false
        STORAGE     | cannot save "a" in row 1     | cannot save "bc" in row 22  | true
        STORAGE     | the key [id] = [a]           | the key [id] = [b]          | true
        HANDLER     | got HTTP 404                 | got HTTP 403                | false
        HANDLER     | Key (name)=(abc) exists      | Key (name)=(d) exists       | true
        EXPRESSION  | field price: not a number    | field weight: not a number  | false
        """)
    void fingerprintIgnoresValuesButNotStatusesOrNames(ErrorCode code, String first, String second, boolean isEqual) {
        assertThat(Failure.permanent(code, first).computeFingerprint()
                        == Failure.permanent(code, second).computeFingerprint())
                .isEqualTo(isEqual);
    }
}
