package dev.fanout.dsl.column;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.JsonNodeType;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ColumnConverterTest {
    private static final ColumnConverter SHANGHAI = new ColumnConverter(ZoneId.of("Asia/Shanghai"));

    private static ColumnType createType(String name) {
        String baseName = name.replaceFirst("\\(.*\\)", "")
                .replace("timestamptz", "timestamp with time zone")
                .replaceFirst("^(time|timestamp)$", "$1 without time zone");
        ColumnType element = name.endsWith("[]")
                ? createType(name.replace("[]", ""))
                : name.equals("daterange") ? createType("date") : null;
        char category = name.endsWith("[]") ? 'A' : element != null ? 'R' : name.matches("text|varchar.*") ? 'S' : 'U';
        ColumnType.Kind kind = ColumnType.Kind.classify(baseName, category);
        return new ColumnType(name, baseName, kind, ColumnType.parseModifiers(name, kind), element, false);
    }

    private static String convert(String type, String text) throws ConversionException {
        return SHANGHAI.convert(new Cell(text, JsonNodeType.STRING), createType(type));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            integer     | 50.0                                   | 50
            integer     | ` -1e3 `                               | -1000
            integer     | ` `                                    |
            bigint      | -9223372036854775808                   | -9223372036854775808
            numeric(4,2) | 99.994                                | 99.994
            boolean     | Yes                                    | true
            text        | ` `                                    | ` `
            jsonb       | a                                      | "a"
            date        | 2024/3/5                               | 2024-03-05
            date        | 20240305                               | 2024-03-05
            date        | 2024年3月5日                            | 2024-03-05
            date        | March 5th, 2024                        | 2024-03-05
            date        | 14-Aug-99                              | 1999-08-14
            date        | 2024-03-05-05:00                       | 2024-03-05
            date        | 2024-03-05T23:00:00Z                   | 2024-03-06
            date        | -0043-03-15                            | 0044-03-15 BC
            timestamp   | 2024-03-05T00:00:00Z                   | 2024-03-05 08:00
            timestamp   | 2024-03-05T08:00:00.123456+08:00       | 2024-03-05 08:00:00.123456
            timestamp   | 2024-03-05 24:00                       | 2024-03-06 00:00
            timestamp   | 20240305T000000Z                       | 2024-03-05 08:00
            timestamp   | Mar 5, 2024 at 12:30 AM                | 2024-03-05 00:30
            timestamp   | 5 March 2024 8 pm                      | 2024-03-05 20:00
            timestamptz | 2024-03-05 08:00:00                    | 2024-03-05 00:00+00
            timestamptz | 2024-03-05                             | 2024-03-04 16:00+00
            timestamptz | Tue, 05 Mar 2024 08:00:00 +0100        | 2024-03-05 07:00+00
            timestamptz | Tue Mar 05 08:00:00 CST 2024           | 2024-03-05 00:00+00
            timestamptz | Fri, 05 Jul 2024 08:00:00 EST          | 2024-07-05 13:00+00
            timestamptz | 05/Mar/2024:08:00:00 -0500             | 2024-03-05 13:00+00
            timestamptz | 2024-03-05 08:00:00 +0100 CET          | 2024-03-05 07:00+00
            timestamptz | 2024-03-05T08:00+01:00[Europe/Paris]   | 2024-03-05 07:00+00
            timestamptz | Tue Mar 05 2024 08:00:00 GMT+0100 (Central European Time) | 2024-03-05 07:00+00
            time with time zone | 08:00 GMT+2                    | 08:00+02:00
            time with time zone | 08:00                          | 08:00+08:00
            timestamp   | Mar 5, 2024, 8:00\u202FPM               | 2024-03-05 20:00
            time        | 8:30 PM                                | 20:30
            time        | 00:00:00Z                              | 08:00
            integer[]   | [[1.0,null],[2,3]]                     | {{"1",NULL},{"2","3"}}
            text[]      | ["a\\"b","NULL"]                       | {"a\\"b","NULL"}
            date[]      | {5 Mar 2024,NULL}                      | {"2024-03-05",NULL}
            daterange   | [2024-03-05,)                          | ["2024-03-05",)
            """)
    void valueIsConvertedInJobZone(String type, String text, String expected) throws ConversionException {
        assertThat(convert(type, text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            integer      | 50.5                     | it has a fraction
            integer      | 2147483648               | bigint
            integer      | 1e999999                 | out of range
            numeric      | 9,50                     | decimal comma
            money        | 9,50                     | decimal comma
            numeric(4,2) | 99.995                   | out of range
            real         | 1e39                     | out of range
            varchar(2)   | abc                      | too long
            boolean      | maybe                    | true or false
            uuid         | 12                       | 32 hexadecimal digits
            date         | 03.04.2024               | parse_date("dd.MM.yyyy")
            date         | 13/04/2024               | parse_date
            date         | 24-03-05                 | parse_date
            date         | 03042024                 | no such date
            date         | 2024-02-30               | no such date
            date         | today                    | parse_date
            timestamptz  | 1709625600               | parse_date("seconds")
            timestamptz  | 2024-03-05 08:00 IST     | IST is ambiguous
            timestamptz  | 2024-03-05 08:00 XYZ     | the zone XYZ is unknown
            time         | 8.30                     | as 08:30
            text[]       | a                        | not an array
            timestamptz  | 08:00                    | no date
            date[]       | ["03.04.2024"]           | parse_date
            daterange    | [03.04.2024,05.04.2024)  | parse_date
            """)
    void ambiguousOrInvalidValueIsRejectedWithHint(String type, String text, String expectedHint) {
        assertThatThrownBy(() -> convert(type, text))
                .isInstanceOf(ConversionException.class)
                .hasMessageContaining(expectedHint);
    }

    @Property(seed = "12")
    void allFormatsOfInstantConvertToSameValue(
            @ForAll @LongRange(max = 4_000_000_000L) long seconds,
            @ForAll @IntRange(min = -48, max = 56) int quarterHours)
            throws ConversionException {
        OffsetDateTime time = Instant.ofEpochSecond(seconds).atOffset(ZoneOffset.ofTotalSeconds(900 * quarterHours));
        String expected = time.withOffsetSameInstant(ZoneOffset.UTC)
                        .toLocalDateTime()
                        .toString()
                        .replace('T', ' ') + "+00";

        for (DateTimeFormatter format :
                List.of(DateTimeFormatter.ISO_OFFSET_DATE_TIME, DateTimeFormatter.RFC_1123_DATE_TIME)) {
            assertThat(convert("timestamptz", format.format(time))).isEqualTo(expected);
        }
    }
}
