package dev.fanout.dsl.content;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.expression.Expression;
import dev.fanout.dsl.expression.Variables;
import dev.fanout.internal.json.Json;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests valid and mislabelled JSON, XML and archive bodies. */
class BodyFormatsTest {
    private static JsonNode read(ContentFormat format, String contentType, byte[] body) {
        return new ContentReader(format, null)
                .readBody(Archives.unpackBody(body, 1 << 20), contentType, "http://a.example/dir/page");
    }

    private static String evaluate(String expression, JsonNode body) {
        return Json.write(Json.createArray()
                .addAll(Expression.compile(expression).evaluateAll(Variables.ofZone(ZoneOffset.UTC), body)));
    }

    private static byte[] gzip(byte[] content) throws IOException {
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        try (OutputStream output = new GZIPOutputStream(archive)) {
            output.write(content);
        }
        return archive.toByteArray();
    }

    private static byte[] zip(String content, String... names) throws IOException {
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        try (ZipOutputStream output = new ZipOutputStream(archive)) {
            for (String name : names) {
                output.putNextEntry(new ZipEntry(name));
                output.write(content.getBytes(UTF_8));
            }
        }
        return archive.toByteArray();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '`', textBlock = """
            JSON ¦ application/json                     ¦ [NaN,1.5,{"a":NaN,"b":-Infinity}]        ¦ .[]                  ¦ [null,1.5,{"a":null,"b":"-Infinity"}]
            JSON ¦ application/json; charset=ISO-8859-1 ¦ "café"                                   ¦ .                    ¦ ["café"]
            JSON ¦ application/x-ndjson                 ¦ {"a":1}                                  ¦ .[].a                ¦ [1]
            JSON ¦ text/plain                           ¦ {"a":1}⏎{"a":2}⏎                         ¦ .[].a                ¦ [1,2]
            XML  ¦ text/xml                             ¦ ⏎<?xml version="1.0"?><v>⏎a⏎ b⏎</v>      ¦ css("v") | text      ¦ ["a\\n b"]
            XML  ¦ text/xml                             ¦ <r><dc:c><![CDATA[<p>]]>&amp;</dc:c></r> ¦ css("dc|c") | text   ¦ ["<p>&"]
            XML  ¦ text/xml                             ¦ <r><pubDate Id="1">x</pubDate></r>       ¦ css("pubDate") | ., attr("Id") ¦ ["<pubDate Id=\\"1\\">x</pubDate>","1"]
            XML  ¦ text/xml                             ¦ <!DOCTYPE r [<!ENTITY e "x">]><r>&e;</r> ¦ text                 ¦ ["x"]
            HTML ¦ text/html                            ¦ <tr><td>a<td>b</tr>                      ¦ table                ¦ [["a","b"]]
            HTML ¦ text/html                            ¦ <a href=" ../%2e/x y?q=é#f">             ¦ css("a") | attr("abs:href") ¦ ["http://a.example/x%20y?q=%C3%A9#f"]
            HTML ¦ text/html                            ¦ <base href="/b/"><a href=c><a href=tel:1> ¦ css("a") | attr("abs:href") ¦ ["http://a.example/b/c","tel:1"]
            CSV  ¦ text/csv                             ¦ id,Price⏎1,9.50                          ¦ .[0] | .price, .tax?, has("PRICE"), (.tax = 0).tax ¦ ["9.50",null,true,0]
            """)
    void bodyIsReadAsItsFormat(
            ContentFormat format, String contentType, String body, String expression, String expected) {
        assertThat(evaluate(
                        expression,
                        read(format, contentType, body.replace('⏎', '\n').getBytes(UTF_8))))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '¦', quoteCharacter = '`', textBlock = """
            XML  ¦ <urlset><url><loc>https://a/1                ¦ not well-formed XML at line 1, column 30: it is truncated
            XML  ¦ <r>a & b</r>                                 ¦ not well-formed XML at line 1
            XML  ¦ <!DOCTYPE html><html><h1>Down<br></h1></html> ¦ is an HTML page, not XML
            XML  ¦ <html><body>Down</body></html>               ¦ is an HTML page, not XML
            XML  ¦ {"error": 1}                                 ¦ is not XML: it starts with {"error": 1}
            XML  ¦ ``                                           ¦ is empty
            JSON ¦ ``                                           ¦ it is empty
            JSON ¦ {"a": [1,                                    ¦ it is truncated
            JSON ¦ {"a": 1,}                                    ¦ remove a comma
            JSON ¦ // note                                      ¦ JSON has no comments
            JSON ¦ <html>                                       ¦ as: html
            JSON ¦ {"a": 01}                                    ¦ Leading zeroes
            JSON ¦ {"a": +1}                                    ¦ unexpected +
            JSON ¦ {"a": 1} {"a": 2}                            ¦ another value follows the first
            """)
    void bodyInAnotherFormatFailsWithoutLibraryNames(ContentFormat format, String body, String message) {
        assertThatThrownBy(() -> read(format, "", body.getBytes(UTF_8)))
                .isInstanceOfSatisfying(
                        StepException.class,
                        failure -> assertThat(failure.isRetryable()).isTrue())
                .hasMessageContaining(message)
                .hasMessageNotContainingAny("Feature", "Exception", "`");
    }

    private static String readXmlLinkText(byte[] feed) {
        JsonNode body = new ContentReader(ContentFormat.XML, null).readBody(feed, "", "");
        return Expression.compile("css(\"a > link\") | text")
                .evaluateSingle(Variables.ofZone(ZoneOffset.UTC), body)
                .asText();
    }

    @Test
    void xmlUsesDeclaredEncoding() {
        String feed = "<?xml version='1.0' encoding='GBK'?><a><link>站</link></a>";

        assertThat(readXmlLinkText(feed.getBytes(Charset.forName("GBK")))).isEqualTo("站");
    }

    @Test
    void xmlExternalEntityIsNotExpanded() {
        String feed =
                "<?xml version='1.0' encoding='GBK'?><!DOCTYPE a [<!ENTITY x SYSTEM 'pom.xml'>]><a><link>站&x;</link></a>";

        assertThat(readXmlLinkText(feed.getBytes(Charset.forName("GBK")))).isEqualTo("站&x;");
    }

    @Test
    void entityExpansionIsLimited() {
        String entities = IntStream.range(1, 12)
                .mapToObj(level -> "<!ENTITY e" + level + " '" + ("&e" + (level - 1) + ";").repeat(10) + "'>")
                .collect(Collectors.joining());
        byte[] body = ("<!DOCTYPE r [<!ENTITY e0 'x'>" + entities + "]><r>&e11;</r>").getBytes(UTF_8);

        assertThatThrownBy(() -> read(ContentFormat.XML, "", body)).hasMessageContaining("passes a limit");
    }

    @Test
    void csvLabelledUtf8MustBeUtf8() {
        assertThatThrownBy(() -> read(
                        ContentFormat.CSV,
                        "text/csv; charset=utf-8",
                        "v\ncafé\n".getBytes(StandardCharsets.ISO_8859_1)))
                .hasMessageContaining("charset:");
    }

    @Test
    void missingCsvColumnListsHeader() {
        JsonNode rows = read(ContentFormat.CSV, "", "id,Cost\n1,2\n".getBytes(UTF_8));

        assertThatThrownBy(() -> evaluate(".[0].price // 0", rows))
                .hasMessageContaining("no column \"price\"; its header is: id, Cost");
    }

    @Test
    void linkQueryUsesPageCharset() {
        JsonNode page = read(
                ContentFormat.HTML, "text/html; charset=gbk", "<a href='北京?city=北京'>".getBytes(Charset.forName("GBK")));

        assertThat(evaluate("css(\"a\") | attr(\"abs:href\")", page))
                .isEqualTo("[\"http://a.example/dir/%E5%8C%97%E4%BA%AC?city=%B1%B1%BE%A9\"]");
    }

    @Test
    void archiveOfOneFileIsUnpacked() throws IOException {
        for (byte[] archive :
                List.of(gzip("v\na\n".getBytes(UTF_8)), zip("v\na\n", "data/rows.csv", "__MACOSX/._rows.csv"))) {
            assertThat(Json.write(read(ContentFormat.CSV, "", archive))).isEqualTo("[{\"v\":\"a\"}]");
            assertThat(Json.write(new ContentReader(ContentFormat.CSV, null)
                            .readFile("rows", new ByteArrayInputStream(archive))))
                    .isEqualTo("[{\"v\":\"a\"}]");
        }
    }

    static Stream<Arguments> listBadArchives() throws IOException {
        byte[] whole = gzip(IntStream.range(0, 99_999)
                .mapToObj(id -> id + "\n")
                .collect(Collectors.joining())
                .getBytes(UTF_8));
        return Stream.of(
                Arguments.of(Arrays.copyOf(whole, whole.length - 20), "truncated, corrupt or encrypted"),
                Arguments.of(zip("v\na\n", "a.csv", "b.csv"), "several files (a.csv, b.csv)"),
                Arguments.of(zip("<x/>", "[Content_Types].xml", "xl/workbook.xml"), "save the sheet as CSV"),
                Arguments.of(gzip(("v\n" + "a".repeat(40 << 20)).getBytes(UTF_8)), "passes the limit"));
    }

    @ParameterizedTest
    @MethodSource("listBadArchives")
    void badArchiveFailsAsBodyAndAsFile(byte[] archive, String message) {
        assertThatThrownBy(() -> read(ContentFormat.CSV, "", archive)).hasMessageContaining(message);
        assertThatThrownBy(() -> new ContentReader(ContentFormat.CSV, null)
                        .readRecords("rows", new ByteArrayInputStream(archive), row -> {}))
                .isInstanceOf(StepException.class)
                .hasMessageContaining(message);
    }
}
