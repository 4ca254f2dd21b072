package dev.fanout.store.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fanout.api.BadInputException;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class DatabaseUrlTest {
    /** Each case is a URL, its JDBC URL and its password. */
    static Stream<Arguments> listValidUrls() {
        return Stream.of(
                Arguments.of(
                        "postgres://me:p%40ss+w@db:5433/app?sslmode=require",
                        "jdbc:postgresql://db:5433/app?sslmode=require", "p@ss+w"),
                Arguments.of("postgresql://me:p@s/s#@db/app", "jdbc:postgresql://db/app", "p@s/s#"),
                Arguments.of(
                        "jdbc:postgresql://db:5432/app?user=me@corp&password=x",
                        "jdbc:postgresql://db:5432/app?user=me@corp&password=x",
                        null),
                Arguments.of(
                        "jdbc:postgresql://a:1,b:2/app",
                        "jdbc:postgresql://a:1,b:2/app?targetServerType=primary",
                        null),
                Arguments.of(
                        "postgres://db/app?channel_binding=require&target_session_attrs=read-write",
                        "jdbc:postgresql://db/app?channelBinding=require&targetServerType=primary",
                        null),
                Arguments.of(
                        "jdbc:postgresql://db/app?socketFactory=example.Factory&instance=a",
                        "jdbc:postgresql://db/app?socketFactory=example.Factory&instance=a",
                        null),
                Arguments.of("jdbc:postgresql:app", "jdbc:postgresql://localhost/app", null));
    }

    @ParameterizedTest
    @MethodSource("listValidUrls")
    void validUrlIsParsedIntoConnectionSettings(String url, String jdbcUrl, String password) {
        DatabaseUrl parsed = DatabaseUrl.parse(url);

        assertThat(parsed.jdbcUrl()).isEqualTo(jdbcUrl);
        assertThat(parsed.credentials().getProperty("password")).isEqualTo(password);
    }

    @ParameterizedTest
    @MethodSource("listValidUrls")
    void toStringOmitsCredentials(String url) {
        assertThat(DatabaseUrl.parse(url).toString()).endsWith("/app").doesNotContain("@");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mysql://me:hunter2@db/app",
                "postgres://me:hunter2%@db/app",
                "postgres://me:hunter2/app",
                "jdbc:postgresql://db/a/b?password=hunter2",
                "postgres://me:hunter2@db:99999/app",
                "jdbc:postgresql://db/app?password=a&hunter2",
                "host=db password=hunter2"
            })
    void invalidUrlIsRejectedWithoutExposingPassword(String url) {
        assertThatThrownBy(() -> DatabaseUrl.parse(url))
                .isInstanceOf(BadInputException.class)
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @CsvSource({
        "sslMode=require, sslMode",
        "require_auth=scram-sha-256, require_auth",
        "target_session_attrs=standby, must be primary"
    })
    void optionThatCannotBeHonouredIsRejected(String option, String expectedMessage) {
        assertThatThrownBy(() -> DatabaseUrl.parse("postgres://db/app?" + option))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(expectedMessage);
    }
}
