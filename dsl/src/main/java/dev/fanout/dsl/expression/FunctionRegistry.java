package dev.fanout.dsl.expression;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.expression.function.CollectionFunctions;
import dev.fanout.dsl.expression.function.DateFunctions;
import dev.fanout.dsl.expression.function.FunctionAdapters;
import dev.fanout.dsl.expression.function.HtmlFunctions;
import dev.fanout.dsl.expression.function.MathFunctions;
import dev.fanout.dsl.expression.function.PathFunctions;
import dev.fanout.dsl.expression.function.PosixTimeFunctions;
import dev.fanout.dsl.expression.function.RegexFunctions;
import dev.fanout.dsl.expression.function.StringFunctions;
import dev.fanout.dsl.expression.syntax.JqParser;
import dev.fanout.internal.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import net.thisptr.jackson.jq.Function;
import net.thisptr.jackson.jq.exception.JsonQueryUserException;
import net.thisptr.jackson.jq.internal.filters.CsvFilter;
import net.thisptr.jackson.jq.internal.filters.TsvFilter;
import net.thisptr.jackson.jq.internal.functions.AtShFunction;
import net.thisptr.jackson.jq.internal.functions.EmptyFunction;
import net.thisptr.jackson.jq.internal.functions.EndsWithFunction;
import net.thisptr.jackson.jq.internal.functions.ExplodeFunction;
import net.thisptr.jackson.jq.internal.functions.KeysUnsortedFunction;
import net.thisptr.jackson.jq.internal.functions.LTrimStrFunction;
import net.thisptr.jackson.jq.internal.functions.LengthFunction;
import net.thisptr.jackson.jq.internal.functions.NotFunction;
import net.thisptr.jackson.jq.internal.functions.NowFunction;
import net.thisptr.jackson.jq.internal.functions.RTrimStrFunction;
import net.thisptr.jackson.jq.internal.functions.SplitFunction;
import net.thisptr.jackson.jq.internal.functions.StartsWithFunction;
import net.thisptr.jackson.jq.internal.functions.ToEntriesFunction;
import net.thisptr.jackson.jq.internal.functions.TypeFunction;
import net.thisptr.jackson.jq.internal.functions.Utf8ByteLengthFunction;
import net.thisptr.jackson.jq.internal.misc.JsonNodeUtils;

/**
 * The functions that expressions can call: those of jackson-jq that agree with jq 1.7, those implemented in this
 * package, and those defined in {@code builtins.jq}.
 */
final class FunctionRegistry {

    static final Map<String, Function> FUNCTIONS = loadFunctions();

    private FunctionRegistry() {}

    private static Map<String, Function> loadFunctions() {
        Map<String, Function> functions = new HashMap<>();
        functions.put("empty/0", new EmptyFunction());
        functions.put("not/0", new NotFunction());
        functions.put("type/0", new TypeFunction());
        functions.put("now/0", new NowFunction());
        functions.put("_length/0", new LengthFunction());
        functions.put("utf8bytelength/0", new Utf8ByteLengthFunction());
        functions.put("keys_unsorted/0", new KeysUnsortedFunction());
        functions.put("to_entries/0", new ToEntriesFunction());
        functions.put("startswith/1", new StartsWithFunction());
        functions.put("endswith/1", new EndsWithFunction());
        functions.put("ltrimstr/1", new LTrimStrFunction());
        functions.put("rtrimstr/1", new RTrimStrFunction());
        functions.put("split/1", new SplitFunction());
        functions.put("explode/0", new ExplodeFunction());
        functions.put("@csv/0", new CsvFilter());
        functions.put("@tsv/0", new TsvFilter());
        functions.put("@sh/0", new AtShFunction());

        functions.put(
                "select/1",
                (scope, args, in, path, output, version) -> args.get(0).apply(scope, in, condition -> {
                    if (JsonNodeUtils.asBoolean(condition)) {
                        output.emit(in, path);
                    }
                }));
        functions.put("error/0", FunctionAdapters.of(in -> {
            throw new JsonQueryUserException(in);
        }));
        functions.put(
                "builtins/0",
                FunctionAdapters.of(in -> Json.toTree(functions.keySet().stream()
                        .filter(name -> !name.matches("[_@].*"))
                        .sorted()
                        .toList())));
        MathFunctions.addTo(functions);
        StringFunctions.addTo(functions);
        CollectionFunctions.addTo(functions);
        PathFunctions.addTo(functions);
        RegexFunctions.addTo(functions);
        PosixTimeFunctions.addTo(functions);
        DateFunctions.addTo(functions);
        HtmlFunctions.addTo(functions);
        try (InputStream library = requireNonNull(FunctionRegistry.class.getResourceAsStream("builtins.jq"))) {
            JqParser.parseLibrary(new String(library.readAllBytes(), UTF_8), functions);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return Map.copyOf(functions);
    }
}
