package dev.fanout.dsl.content;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.internal.json.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.apache.commons.csv.CSVFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ContentReaderTest {
    private static final String EXPECTED_JSON =
            "[{\"id\":\"0301\",\"name\":\"NA\"},{\"id\":\"1e5\",\"name\":\"站名, \\\"b\\\"\"}]";

    private static JsonNode readRecords(ContentReader contentReader, byte[] bytes) {
        ArrayNode records = Json.createArray();
        contentReader.readRecords("rows", new ByteArrayInputStream(bytes), records::add);
        return records;
    }

    private static JsonNode readCsv(String text) {
        return readRecords(new ContentReader(ContentFormat.CSV, null), text.getBytes(UTF_8));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id,name\n0301,NA\n1e5,\"站名, \"\"b\"\"\"\n",
                "\uFEFF\"id\",name\r\n0301,NA\r\n1e5,\"站名, \"\"b\"\"\"",
                "id;name\r0301;NA\r1e5;\"站名, \"\"b\"\"\"\r",
                "id\tname\n0301\tNA\n1e5\t站名, \"b\"\n",
                "sep=;\nid;name\n0301;NA\n1e5;站名, \"b\"\n",
                "\n,\n id ,name \n\n0301,NA\n , \n1e5,\"站名, \"\"b\"\"\"\n\n",
                "id, name\n0301, NA\n1e5, \"站名, \"\"b\"\"\"\n",
                "Bus lines\nid,name\n0301,NA\n1e5,\"站名, \"\"b\"\"\"\n",
                "Bus lines,\n,\nid,name\n0301,NA\n1e5,\"站名, \"\"b\"\"\"\n",
                "\"Bus\" lines, 2024\n\nid;name\n0301;NA\n1e5;站名, \"b\"\n",
                "# Yearly means\n# Free to use, with credit\nid,name\n0301,NA\n1e5,\"站名, \"\"b\"\"\"\n# end\n",
                "Exported:;2024;by;me\n\nid;name\n0301;NA\n1e5;站名, \"b\"\n\nMade on 15 August\n(2 rows)\n",
                "id,name,,\n0301,NA,,\n1e5,\"站名, \"\"b\"\"\",,,\n"
            })
    void csvDialectsParseToSameRowsWithVerbatimCells(String text) {
        assertThat(Json.write(readCsv(text))).isEqualTo(EXPECTED_JSON);
    }

    static Stream<Arguments> listAmbiguousCsvs() {
        return Stream.of(
                Arguments.of(
                        "Bus lines\n1,a\n2,b\n",
                        "line 2 has 2 cells, but the header on line 1 has 1; if the header is on another line, set header_line"),
                Arguments.of("id,,name\n1,x,a\n", "line 2 has a value in column 2"),
                Arguments.of("id,name\n1,a\nTotal\n", "set skip_footer"),
                Arguments.of("name,n\nNew York,1\nSan Fran", "line 3 has 1 cells"),
                Arguments.of("id,name\n1,a\nsee the note\n2,b\n", "line 3 has 1 cells"),
                Arguments.of(
                        "id\tv\n1\t\"Blue\n2\tplain\n3\t12\"\n",
                        "line 2: a quoted cell holds lines that look like rows"),
                Arguments.of("name,n\nApple,1\nPassion fruit juice", "line 3 has 1 cells"),
                Arguments.of("id,v\n1,a\nFatal error: out of memory in export.php", "line 3 has 1 cells"),
                Arguments.of("city,url\nNew York\nLos Angeles\n", "line 2 has 1 cells"),
                Arguments.of("", "is empty"),
                Arguments.of("<!DOCTYPE html><h1>Down", "is HTML or XML, not CSV"),
                Arguments.of("<h1>Down</h1>", "is HTML or XML, not CSV"),
                Arguments.of("{\"error\": \"quota\", \"code\": 7}", "is JSON, not CSV"),
                Arguments.of("id,name\n\"1\n\",a\n2\n", "line 4 has 1 cells"),
                Arguments.of("id,name,id\n1,a,2\n", "line 1: the header names \"id\" twice"),
                Arguments.of("id,name\n1,a\nid,name\n", "line 3 repeats the header"),
                Arguments.of("id,name\n1,a\n2,\"b\n", "line 3: a quoted cell is not closed"),
                Arguments.of("a,b;c\n1,2;3\n", "could be the separator"));
    }

    @ParameterizedTest
    @MethodSource("listAmbiguousCsvs")
    void ambiguousCsvIsRejectedWithLineAndCause(String text, String message) {
        assertThatThrownBy(() -> readCsv(text))
                .isInstanceOf(StepException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(strings = {"GBK", "UTF-16BE", "UTF-16LE"})
    void nonUtf8FileRequiresExplicitCharset(String name) {
        byte[] bytes = "id,name\n0301,NA\n1e5,\"站名, \"\"b\"\"\"\n".getBytes(Charset.forName(name));

        assertThatThrownBy(() -> readRecords(new ContentReader(ContentFormat.CSV, null), bytes))
                .hasMessageContaining("charset:");
        assertThat(Json.write(readRecords(
                        new ContentReader(
                                ContentFormat.CSV, Charsets.forLabel(name).orElseThrow()),
                        bytes)))
                .isEqualTo(EXPECTED_JSON);
    }

    @Test
    void csvSpectrumFilesParseToExpectedJson() throws IOException {
        Path spectrum = Path.of("../../shared/data/csv-spectrum");
        assumeTrue(Files.exists(spectrum), "the public test data is not beside the checkout");
        try (Stream<Path> files = Files.list(spectrum.resolve("csvs"))) {
            assertThat(files)
                    .hasSize(11)
                    .allSatisfy(file -> assertThat(readCsv(Files.readString(file)))
                            .isEqualTo(Json.parseStored(Files.readString(spectrum.resolve(
                                    "json/" + file.getFileName().toString().replace(".csv", ".json"))))));
        }
    }

    @Provide
    Arbitrary<List<String>> generateCells() {
        return Arbitraries.strings()
                .withChars("a0 ,;\t|\"\n站")
                .ofMaxLength(6)
                .list()
                .ofMaxSize(20);
    }

    @Property(seed = "7")
    void excelFormatCsvRoundTrips(@ForAll("generateCells") List<String> cells, @ForAll @IntRange(max = 2) int separator)
            throws IOException {
        CSVFormat format =
                CSVFormat.EXCEL.builder().setDelimiter(",;\t".charAt(separator)).get();
        StringBuilder text = new StringBuilder();
        format.printRecord(text, "id", "cell");
        for (String cell : cells) {
            format.printRecord(text, "1", cell);
        }

        JsonNode rows;
        try {
            rows = readCsv(text.toString());
        } catch (StepException e) {
            // Only a TSV can be ambiguous, if a cell contains a line break and a tab.
            assertThat(format.getDelimiterString()).isEqualTo("\t");
            assertThat(cells).anyMatch(cell -> cell.matches("(?s).*\n.*\t.*"));
            assertThat(e).hasMessageContaining("quoted: true");
            rows = readRecords(
                    new ContentReader(ContentFormat.CSV, null, new CsvOptions(null, null, true, null)),
                    text.toString().getBytes(UTF_8));
        }

        assertThat(rows).map(row -> row.get("cell").asText()).containsExactlyElementsOf(cells);
    }

    @Test
    void jsonArrayWithByteOrderMarkYieldsItsElements() {
        assertThat(Json.write(readRecords(
                        new ContentReader(ContentFormat.JSON, null), ("\uFEFF" + EXPECTED_JSON).getBytes(UTF_8))))
                .isEqualTo(EXPECTED_JSON);
    }

    @Test
    void jsonLinesFileYieldsOneRecordPerNonBlankLine() {
        assertThat(Json.write(readRecords(
                        new ContentReader(ContentFormat.JSON_LINES, null), "[1]\r\n\r\nnull\n{}".getBytes(UTF_8))))
                .isEqualTo("[[1],null,{}]");
    }

    @Test
    void jsonLinesFileWithSingleArrayYieldsItsElements() {
        assertThat(Json.write(
                        readRecords(new ContentReader(ContentFormat.JSON_LINES, null), EXPECTED_JSON.getBytes(UTF_8))))
                .isEqualTo(EXPECTED_JSON);
    }

    @Test
    void truncatedJsonIsRejectedWithLineNumber() {
        assertThatThrownBy(() -> readRecords(new ContentReader(ContentFormat.JSON, null), "[1,\n2".getBytes(UTF_8)))
                .hasMessageContaining("not valid JSON at line 2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            GBK         | gb2312     |                                                                    | 朱镕基
            GBK         |            | <meta http-equiv=Content-Type content='text/html; charset=gb2312'> | 朱镕基
            windows-31j |            | <!-- <meta charset=big5> --><meta charset=Shift_JIS>               | ①髙橋
            Big5        | big5       | <meta charset=utf-8>                                               | 臺灣
            windows-1252| iso-8859-1 |                                                                    | “café” €
            UTF-8       | gbk        | \uFEFF                                                             | 站名
            UTF-16      |            |                                                                    | 站名
            UTF-8       | nonsense   | <meta charset=utf-16>                                              | 站名
            """)
    void htmlCharsetDetectionMatchesBrowser(String actual, String headerLabel, String head, String text) {
        byte[] page = (Objects.toString(head, "") + "<p>" + text).getBytes(Charset.forName(actual));

        JsonNode body = new ContentReader(ContentFormat.HTML, null)
                .readBody(page, headerLabel == null ? "text/html" : "text/html; charset=" + headerLabel, "http://a/");

        assertThat(Expression.compile("css(\"p\") | text")
                        .evaluateSingle(Variables.ofZone(ZoneOffset.UTC), body)
                        .asText())
                .isEqualTo(text);
    }

    @Test
    void nonUtf8BodyWithoutDeclaredCharsetIsRejected() {
        assertThatThrownBy(() -> new ContentReader(ContentFormat.HTML, null)
                        .readBody("<p>站名".getBytes(Charset.forName("GBK")), "", ""))
                .hasMessageContaining("charset:");
    }

    @Test
    void csvOptionsResolveAmbiguousLayout() {
        byte[] bytes = "from:2024\nid:v\n1:\"a\nTotal:1\n\n".getBytes(UTF_8);

        assertThat(Json.write(readRecords(
                        new ContentReader(ContentFormat.CSV, null, new CsvOptions(2, 1, false, ":")), bytes)))
                .isEqualTo("[{\"id\":\"1\",\"v\":\"\\\"a\"}]");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '`', textBlock = """
            #id,v⏎1,a                          ¦ [{"#id":"1","v":"a"}]
            # of items,v⏎1,a                   ¦ [{"# of items":"1","v":"a"}]
            <TICKER>,<CLOSE>⏎A,1               ¦ [{"<TICKER>":"A","<CLOSE>":"1"}]
            name⏎Ann⏎a;b⏎c;d⏎Bob               ¦ [{"name":"Ann"},{"name":"a;b"},{"name":"c;d"},{"name":"Bob"}]
            id;price⏎1;9,50⏎2;3,20             ¦ [{"id":"1","price":"9,50"},{"id":"2","price":"3,20"}]
            city,n⏎Rome,1⏎New York,            ¦ [{"city":"Rome","n":"1"},{"city":"New York","n":""}]
            ,v⏎0,a                             ¦ [{"":"0","v":"a"}]
            day,v⏎2024-03-01,1⏎3 March 2024,   ¦ [{"day":"2024-03-01","v":"1"},{"day":"3 March 2024","v":""}]
            Account:,123⏎⏎id,v⏎1,a             ¦ [{"id":"1","v":"a"}]
            sku,v⏎1001,a⏎AB 1003,              ¦ [{"sku":"1001","v":"a"},{"sku":"AB 1003","v":""}]
            url⏎a/1⏎a/2;s=1                    ¦ [{"url":"a/1"},{"url":"a/2;s=1"}]
            title⏎Home page⏎News | A⏎About us  ¦ [{"title":"Home page"},{"title":"News | A"},{"title":"About us"}]
            name,city⏎⏎x,y,⏎z,w,               ¦ [{"name":"x","city":"y"},{"name":"z","city":"w"}]
            id,v⏎1,a⏎Made on 15 August,        ¦ [{"id":"1","v":"a"}]
            id⇥v⏎1⇥"Blue" (live)⏎2⇥"x"         ¦ [{"id":"1","v":"\\"Blue\\" (live)"},{"id":"2","v":"\\"x\\""}]
            id⇥v⏎1⇥"Blue⏎2⇥plain               ¦ [{"id":"1","v":"\\"Blue"},{"id":"2","v":"plain"}]
            id⇥v⏎1⇥"a⏎b"                       ¦ [{"id":"1","v":"a\\nb"}]
            """)
    void csvRowIsNotMisclassifiedAsTitleOrFooter(String text, String expected) {
        assertThat(Json.write(readCsv(text.replace('⏎', '\n').replace('⇥', '\t'))))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
    void fileWithByteOrderMarkNeedsNoCharset(String charset) {
        byte[] bytes = "\uFEFFid\tname\r\n0301\tNA\r\n1e5\t站名, \"b\"\r\n".getBytes(Charset.forName(charset));

        assertThat(Json.write(readRecords(new ContentReader(ContentFormat.CSV, null), bytes)))
                .isEqualTo(EXPECTED_JSON);
    }

    @Test
    void longCommentBlockIsSkipped() {
        assertThat(Json.write(readCsv("# a note,with,commas\n".repeat(300) + "id,v\n1,a\n")))
                .isEqualTo("[{\"id\":\"1\",\"v\":\"a\"}]");
    }
}
