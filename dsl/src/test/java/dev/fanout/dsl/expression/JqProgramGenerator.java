package dev.fanout.dsl.expression;

import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Generates random jq programs and inputs from a seed. Operators are not parenthesized, so precedence matters. */
final class JqProgramGenerator {
    private static final List<String> ATOMS = split("""
            . ¦ . ¦ .a ¦ .b ¦ .a? ¦ .[0] ¦ .[-1] ¦ .[1.5] ¦ .[] ¦ .[]? ¦ .[1:] ¦ .[:-1] ¦ .a.b? ¦ ."a" ¦ .a.[0]? ¦ (..) ¦ null ¦ true ¦ false
            0 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ 2.5 ¦ "" ¦ "a" ¦ "b" ¦ "a,b" ¦ "é😀" ¦ [] ¦ [1,2] ¦ ["a","b"] ¦ {} ¦ {a:1} ¦ empty ¦ $v ¦ (1,2) ¦ error("x")
            length ¦ keys ¦ keys_unsorted ¦ type ¦ not ¦ add ¦ any ¦ all ¦ flatten ¦ sort ¦ unique ¦ min ¦ max ¦ first ¦ last ¦ values
            scalars ¦ iterables ¦ numbers ¦ strings ¦ tostring ¦ tojson ¦ to_entries ¦ from_entries ¦ paths ¦ tostream ¦ transpose
            floor ¦ ceil ¦ round ¦ abs ¦ fabs ¦ trunc ¦ ascii_upcase ¦ ascii_downcase ¦ explode ¦ utf8bytelength ¦ combinations ¦ arrays
            @uri ¦ @html ¦ @csv ¦ @tsv ¦ @sh ¦ @base64 ¦ @json ¦ @text ¦ (arrays | reverse) ¦ (tojson | fromjson) ¦ (explode | implode)
            test("A"; "i") ¦ [match("[a-z]"; "g").offset] ¦ capture("(?<l>[a-z])(?<d>\\\\d)?") ¦ [scan("\\\\w")] ¦ splits(", *")
            gsub("[ab]"; "<>") ¦ sub("(?<x>.)"; .x + .x) ¦ (numbers | todate) ¦ fromstream(tostream) ¦ (arrays | indices(1)) ¦ isnormal
            """);

    /** Each § is replaced by an expression. */
    private static final List<String> FORMS = split("""
            § | § ¦ § | § ¦ § | § ¦ § | § ¦ §, § ¦ § // § ¦ § and § ¦ § or § ¦ § or § and § ¦ § + § ¦ § + § ¦ § - § ¦ (§) * (2) ¦ (§) / (4)
            (§) % 3 ¦ ((§) == (§)) ¦ ((§) < (§)) ¦ ((§) >= (§)) ¦ [§] ¦ [§] ¦ (§)? ¦ {a: (§), b: (§)} ¦ {(first(§)): 1} ¦ {a, $v} ¦ "<\\(§)>"
            @uri "q=\\(§)" ¦ if § then § end ¦ if § then § elif § then § else § end ¦ try (§) catch 0 ¦ try (§) | § ¦ (§) as $v | §
            § + 1 as $v | § ¦ §, 2 as $v | § ¦ (§) as [$v] | § ¦ (§) as {a: $v} | § ¦ [(§) as [$v] ?// $v | $v] ¦ .[§] ¦ (§)[0] ¦ (§).a
            reduce (§) as $v (0; §) ¦ foreach (§) as $v (0; §; §) ¦ def f: §; f | § ¦ (def f(g): [g]; f(§)) ¦ (def f($v): §; f(§))
            (label $out | §, break $out) ¦ map(§) ¦ map_values(§) ¦ select(§) ¦ first(§) ¦ [limit(2; §)] ¦ nth(1; §) ¦ isempty(§) ¦ last(§)
            any(§) ¦ all(§) ¦ sort_by(§) ¦ group_by(§) ¦ unique_by(§) ¦ min_by(§) ¦ max_by(§) ¦ has(§) ¦ contains(§) ¦ inside(§)
            IN(§) ¦ INDEX(§) ¦ join(", ") ¦ split(§) ¦ startswith(§) ¦ ltrimstr(§) ¦ rtrimstr(§) ¦ with_entries(select(§)) ¦ walk(§)
            [paths((§)?)] ¦ getpath([§]) ¦ setpath(["a"]; §) ¦ (¶ = §) ¦ (¶ |= §) ¦ (¶ += §) ¦ (¶ //= §) ¦ del(¶) ¦ del(¶, ¶) ¦ [path(¶)] ¦ pick(.a)
            """);

    /** Each ¶ is replaced by one of these. */
    private static final List<String> PATHS = split("""
            .a ¦ .b ¦ .a.b ¦ .[0] ¦ .[2] ¦ .[-1] ¦ .[] ¦ .[]? ¦ .a[0] ¦ (.a, .b) ¦ first(.[]) ¦ (.[] | select(. == 1)) ¦ (.a // .b) ¦ (.. | numbers)
            """);

    private static final List<String> SCALARS = split("""
            null ¦ true ¦ false ¦ 0 ¦ 1 ¦ 1 ¦ 2 ¦ -3 ¦ 95 ¦ 1.5 ¦ -0.25 ¦ "" ¦ "a" ¦ "b" ¦ "a1, b2" ¦ "A b&'c'" ¦ "站名😀" ¦ "12"
            """);

    private final Random random;

    JqProgramGenerator(long seed) {
        random = new Random(seed);
    }

    private static List<String> split(String choices) {
        return List.of(choices.strip().split(" ¦ |\n"));
    }

    private String chooseRandom(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    String generateProgram() {
        return "1 as $v | " + generateExpression(1 + random.nextInt(3));
    }

    private String generateExpression(int depth) {
        if (depth == 0 || random.nextInt(5) == 0) {
            return chooseRandom(ATOMS);
        }
        return Pattern.compile("[§¶]")
                .matcher(chooseRandom(FORMS))
                .replaceAll(slot -> Matcher.quoteReplacement(
                        slot.group().equals("§") ? generateExpression(depth - 1) : chooseRandom(PATHS)));
    }

    String generateInput(int depth) {
        return switch (depth == 0 ? 0 : random.nextInt(4)) {
            case 0 -> chooseRandom(SCALARS);
            case 1 -> "{\"b\":" + generateInput(depth - 1) + ",\"a\":" + generateInput(depth - 1) + "}";
            default ->
                Stream.generate(() -> generateInput(depth - 1))
                        .limit(random.nextInt(4))
                        .collect(Collectors.joining(",", "[", "]"));
        };
    }
}
