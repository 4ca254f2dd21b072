package dev.fanout.dsl.expression;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.template.ValueTemplate;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExpressionTest {
    private static final Variables SHANGHAI = Variables.ofZone(ZoneId.of("Asia/Shanghai"));
    private static final Variables TEMPLATE_VARIABLES = SHANGHAI.withAll(
            Json.parseStored("{\"line\": {\"id\": 7}, \"page\": null, \"run\": {\"previous\": null}}"));

    private static String evaluate(String source) {
        return Json.write(
                Json.createArray().addAll(Expression.compile(source).evaluateAll(SHANGHAI, NullNode.instance)));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            9007199254740993 == 9007199254740992 => [false]
            [9007199254740993, 9007199254740992] | unique, min, max => [[9007199254740992,9007199254740993],9007199254740992,9007199254740993]
            [9007199254740993] | contains([9007199254740992]), index(9007199254740993) => [false,0]
            [9007199254740993, 9007199254740992] - [9007199254740992] => [[9007199254740993]]
            "12345678901234567890123" | tonumber | ., . + 1 => [12345678901234567890123,12345678901234567890124]
            "[0.12345678901234567890]" | fromjson | .[0] | tostring => ["0.12345678901234567890"]
            -9007199254740993, ([0.1, 0.2] | add), ([] | add) => [-9007199254740993,0.3,null]
            ["x", "2", "3"] | first(.[] | (tonumber)?), (try error("no") catch .) => [2,"no"]
            0.1 + 0.2, 1 == 1.0, 7 / 2 => [0.3,true,3.5]
            "😀站名 1" | match("站.").string, @base64 => ["站名","8J+YgOermeWQjSAx"]
            "站 a😀 b" | gsub(" *"; ""), sub("(?<x>[a-z])"; "<" + .x + ">"), test("B"; "i"), test("c") => ["站a😀b","站 <a>😀 b",true,false]
            "a1, b" | [scan("[a-z]")], [splits(", ")], capture("(?<l>a)(?<n>x)?") => [["a","b"],["a1","b"],{"l":"a","n":null}]
            def twice(f; $n): f * $n; {a: 2} as {$a} | twice($a; 3) => [6]
            "2024-01-31T16:30:00Z" | date("yyyyMMdd HH:mm"), date("seconds") => ["20240201 00:30","1706718600"]
            "2024-03-31" | shift("-P1M"), shift("P1DT6H") => ["2024-02-29","2024-04-01T06:00:00+08:00"]
            "2024年02月03日" | parse_date("yyyy年MM月dd日") => ["2024-02-03"]
            "Mar 2024" | parse_date("MMM yyyy") => ["2024-03-01"]
            1706718600000 | parse_date("millis") => ["2024-02-01T00:30:00+08:00"]
            true or false and false, (try error("x") catch . | length), (.a = null // 2) => [true,1,{"a":null}]
            (95 / 10 | ceil), 10 / 3 * 3, (1 / 100000 | "\\(.)"), (9007199254740993.5 | floor) => [10,10,"0.00001",9007199254740993]
            12345678901234567890123 % 10, 0.12345678901234567890 == 0.12345678901234567891 => [3,false]
            [nth(5; 1, 2)], ([1, 2] | .[1.5]), ("(a b)!" | @uri), ([128512] | implode) => [[],2,"%28a%20b%29%21","😀"]
            ({a: 1, b: null} | map_values(select(.))), (2 | IN(1, 2)), (if false then 1 end), (0 | todate) => [{"a":1},true,null,"1970-01-01T00:00:00Z"]
            [first(first(1, 2), 3)], (0 | until(. == 100000; . + 1)), ("é😀a" | index("a")) => [[1],100000,2]
            [range(200000)] | (.[] |= . + 1) | map_values(select(. % 2 == 0)) | [length, (map([.]) | add | flatten | length)] => [[100000,100000]]
            "x" | try tonumber | . + 1 catch 0 => [0]
            0 | strflocaltime("%H:%M %z"), localtime[3] => ["08:00 +0800",8]
            "2024-03-05T08:00Z" | parse_date("yyyy-MM-dd'T'HH:mm'Z'") | ., date("HH:mm'Z'") => ["2024-03-05T16:00:00+08:00","08:00Z"]
            "2024-03-05 08:00 GMT+2" | parse_date("yyyy-MM-dd HH:mm z") => ["2024-03-05T14:00:00+08:00"]
            "14/08/99", "14/08/24" | parse_date("dd/MM/yy") => ["1999-08-14","2024-08-14"]
            "2024-07-05 08:00 " + ("CST", "EST", "GMT", "GMT+01:00", "Europe/Paris") | parse_date("yyyy-MM-dd HH:mm z") | date("HH") => ["08","21","16","15","14"]
            "<script>{\\"a\\": 1}</script>" | css("script") | text | fromjson.a => [1]
            "<h1>x</h1><tr><td>a</td></tr>", "<td>a</td>", "<div><tr><td>a</td></tr></div>" | css("td") | text => ["a","a","a"]
            "<table><tr><td rowspan=2>N<td colspan=2><a href=u>a</a><tr><td>b<td><table><tr><td>c</table></table>" | table => [["N","a","a"],["N","b","c"]]
            "<tr><td>a<td>b<td rowspan=0><a href=u>c</a><tr><td>d" | [table][1] | .[1], (.[2] | css("a") | attr("href")) => [null,"u"]
            null | shift("P1D") | date("yyyy") => [null]
            "<tr><td><a href='/x'>A &amp;  B</a></td><td>2</td></tr>" | (css("td") | text), (css("a") | attr("href"), attr("id")) => ["A & B","2","/x",null]
            "<p><b>x</b></p>" | css("b") | type, . == "<b>x</b>", length => ["string",true,8]
            """)
    void expressionsReturnExactResults(String source, String expected) {
        assertThat(evaluate(source)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            range(1e12) => limit of 1,000,000 values
            [range(1e12)] | length => limit of 2,000,000 values
            try ([range(1e12)] | length) => limit of 2,000,000 values
            range(1e6) | range(1e6) | empty => limit of 20,000,000 operations
            0 | until(false; . + 1) => limit of 20,000,000 operations
            def f: f; f => limit of the stack
            "2024-02-30" | parse_date("yyyy-MM-dd") => Invalid date
            "2024-12-30" | date("YYYY-MM-DD") => write yyyy
            ["1", "n/a"] | (.[])? | tonumber => is not a number
            "2024-12-30" | date("yyyy-mm-dd") => write MM
            ("a" * 60 + "!") | test("^(a|aa)+$") => limit of 3 seconds
            "2024-07-05 08:00 IST" | parse_date("yyyy-MM-dd HH:mm z") => IST is ambiguous
            "14/08/99" | parse_date("dd/MM/y") => write yy
            "14/08" | parse_date("dd/MM") => needs a year
            1709625600000 | parse_date("seconds") => parse_date("millis")
            "2024-03-05T08" | parse_date("yyyy-MM-ddTHH") => as in 'T'
            "2024-02-30" | strptime("%Y-%m-%d") => does not match
            "x" * 1e12 => limit of 33,554,432 characters
            .[1e9] = 1 => limit of 1,000,000 values
            "soon" | shift("P1D") => not an ISO 8601 date
            "<p>" | css("p[") => "p[" is not a valid CSS selector
            """)
    void evaluationErrorReportsCause(String source, String reason) {
        assertThatThrownBy(() -> evaluate(source))
                .isInstanceOf(StepException.class)
                .hasMessageContaining(reason);
    }

    @Property(seed = "3")
    void differentIdsNeverCompareEqual(@ForAll @LongRange(min = 1L << 53, max = Long.MAX_VALUE - 2) long id) {
        assertThat(evaluate("[%d, %d] | .[0] == .[1], .[0] < .[1], (unique | length)".formatted(id, id + 1)))
                .isEqualTo("[false,true,2]");
    }

    @Test
    void singleEvaluationReturnsNullForNoValue() {
        assertThat(Expression.compile("empty").evaluateSingle(SHANGHAI, NullNode.instance))
                .isEqualTo(NullNode.instance);
    }

    @Test
    void singleEvaluationRejectsMultipleValues() {
        assertThatThrownBy(() -> Expression.compile("1, 2").evaluateSingle(SHANGHAI, NullNode.instance))
                .hasMessageContaining("several values");
    }

    @Test
    void conditionIsTrueIfAnyValueIsTruthy() {
        assertThat(Expression.compile("null, false, 0").evaluateCondition(SHANGHAI, NullNode.instance))
                .isTrue();
    }

    /** Evaluates an object template whose only member, {@code a}, is {@code source}. */
    private static String evaluateMemberTemplate(String source) {
        Map<String, ValueTemplate> members = Map.of("a", new ValueTemplate.Text(Template.parse(source)));
        return Json.write(new ValueTemplate.Members(members).evaluate(TEMPLATE_VARIABLES));
    }

    @Test
    void solePlaceholderKeepsType() {
        assertThat(evaluateMemberTemplate("${line.id}")).isEqualTo("{\"a\":7}");
    }

    @Test
    void nestedOrQuotedBraceDoesNotClosePlaceholder() {
        assertThat(evaluateMemberTemplate("#${line.id | {x: \"}\"} | .x} end")).isEqualTo("{\"a\":\"#} end\"}");
    }

    @Test
    void doubledDollarSignEscapesPlaceholder() {
        assertThat(evaluateMemberTemplate("${line.id} $${kept}")).isEqualTo("{\"a\":\"7 ${kept}\"}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"${page}", "${run.previous | date(\"yyyy\")}"})
    void nullPageOrPreviousRunOmitsOnlyItsMember(String source) {
        Map<String, ValueTemplate> members = Map.of(
                "a", new ValueTemplate.Text(Template.parse("${line.id}")),
                "b", new ValueTemplate.Text(Template.parse(source)));

        assertThat(Json.write(new ValueTemplate.Members(members).evaluate(TEMPLATE_VARIABLES)))
                .isEqualTo("{\"a\":7}");
    }

    @Test
    void nullRowFieldInPlaceholderIsRejected() {
        assertThatThrownBy(() -> new ValueTemplate.Text(Template.parse("${line.name}")).evaluate(TEMPLATE_VARIABLES))
                .hasMessage("${line.name} is null");
    }

    @Property(seed = "4")
    void nulAndUnpairedSurrogatesAreSanitizedForStorage(@ForAll List<@IntRange(max = 5) Integer> fragmentIndexes) {
        List<String> fragments = List.of("\0", "\uD800", "\uDC00", "\\", "u0000", "a");
        String text = fragmentIndexes.stream().map(fragments::get).collect(Collectors.joining());

        String stored = Json.parseStored(Json.write(TextNode.valueOf(text))).asText();

        assertThat(stored)
                .isEqualTo(Strings.sanitizeForPostgres(text))
                .hasSameSizeAs(text)
                .doesNotContain("\0");
        assertThat(UTF_8.newEncoder().canEncode(stored)).isTrue();
    }
}
