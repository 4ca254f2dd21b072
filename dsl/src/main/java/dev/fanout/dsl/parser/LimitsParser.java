package dev.fanout.dsl.parser;

import dev.fanout.api.BadInputException;
import dev.fanout.dsl.model.StepLimits;
import dev.fanout.internal.time.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses {@code rate} and {@code concurrency}, of a step or of a job's hosts. */
final class LimitsParser {
    static final List<String> KEYS = List.of("rate", "concurrency");

    private static final List<String> PER_KEY_KEYS = List.of("max", "per");
    private static final Pattern RATE = Pattern.compile("([1-9]\\d{0,6}) ?/ ?(\\d{0,4})([smhd])");

    private LimitsParser() {}

    static StepLimits parseStepLimits(YamlMap step, SymbolTable symbols) {
        Optional<YamlValue> concurrency = step.find("concurrency");
        return new StepLimits(
                parseInterval(step),
                concurrency
                        .filter(value -> !value.isMap())
                        .map(LimitsParser::parseConcurrency)
                        .orElse(0),
                concurrency
                        .filter(YamlValue::isMap)
                        .map(value -> value.asMap(PER_KEY_KEYS))
                        .map(limit -> new StepLimits.PerKey(
                                parseConcurrency(limit.require("max")),
                                symbols.compileExpression(limit.require("per"))))
                        .orElse(null));
    }

    static int parseConcurrency(YamlValue value) {
        return value.parseInteger(1, 100_000);
    }

    /** Returns the time between two starts that the {@code rate} of {@code owner} allows, or zero if it has none. */
    static Duration parseInterval(YamlMap owner) {
        return owner.find("rate")
                .map(value -> value.parseWith(LimitsParser::parseRate))
                .orElse(Duration.ZERO);
    }

    private static Duration parseRate(String rate) {
        Matcher parts = RATE.matcher(rate);
        if (!parts.matches() || parts.group(2).matches("0+")) {
            throw new BadInputException("write requests per period, as in 2/s, 50/m, 1000/h or 10/30s; found " + rate);
        }
        Duration period = Durations.parse((parts.group(2).isEmpty() ? "1" : parts.group(2)) + parts.group(3));
        return period.dividedBy(Long.parseLong(parts.group(1)));
    }
}
