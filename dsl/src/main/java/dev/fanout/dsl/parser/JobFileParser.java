package dev.fanout.dsl.parser;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Job;
import dev.fanout.dsl.content.Charsets;
import dev.fanout.dsl.model.AttemptPolicy;
import dev.fanout.dsl.model.HttpSettings;
import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.model.OriginPattern;
import dev.fanout.dsl.model.StepSequence;
import dev.fanout.dsl.model.Tolerance;
import dev.fanout.dsl.params.JobParameters;
import dev.fanout.dsl.template.Template;
import dev.fanout.dsl.time.CronSchedule;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.FileErrorMessages;
import dev.fanout.internal.text.NameSuggester;
import dev.fanout.internal.time.Durations;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;

/** Parses a job file. Every validation error is a {@link BadInputException} with the file, line and suggested fix. */
public final class JobFileParser {
    static final List<String> KEYS = List.of(
            "name",
            "steps",
            "schedule",
            "zone",
            "overlap",
            "partitions",
            "max_threads",
            "params",
            "tolerate",
            "max_downtime",
            "attempts",
            "backoff",
            "timeout",
            "http",
            "on_success",
            "on_failure");
    static final List<String> HTTP_KEYS = List.of("headers", "query", "hosts", "rate", "concurrency", "auth");

    private static final int MAX_BYTES = 4 << 20;
    private static final int DEFAULT_PARTITIONS = 24;
    private static final Duration DEFAULT_MAX_DOWNTIME = Duration.ofHours(6);
    private static final String STEP_PREFIX = "  - each: ";
    private static final Pattern NAME = Pattern.compile("[a-z0-9][a-z0-9-]{0,99}");

    private static final Pattern HOST = Pattern.compile("(?i)(https?://)?[^/?#@\\s]+/?");

    private JobFileParser() {}

    public static JobDefinition load(Path file) {
        return parse(file.toString(), read(file));
    }

    public static String read(Path file) {
        try {
            if (Files.size(file) > MAX_BYTES) {
                throw new BadInputException(
                        file + ": a job file may have 4 MiB at most; move the rows to a file: step");
            }
            try (InputStream bytes = Files.newInputStream(file)) {
                return IOUtils.toString(Charsets.openReader(bytes, UTF_8));
            }
        } catch (CharacterCodingException e) {
            throw new BadInputException(file + ": the file is not UTF-8; save it as UTF-8", e);
        } catch (IOException e) {
            throw new BadInputException(FileErrorMessages.describe(file, e), e);
        }
    }

    /** Returns the job files in {@code directory}, sorted by name. */
    public static List<Path> listJobFiles(Path directory) {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(file -> file.getFileName().toString().matches("(?i)[^.].*\\.ya?ml"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new BadInputException(FileErrorMessages.describe(directory, e), e);
        }
    }

    /** Parses a job's text; {@code file} is only for messages. */
    public static JobDefinition parse(String file, String text) {
        return parse(YamlValue.parse(file, text, false).asMap(KEYS), text);
    }

    /** Parses a job that is defined in Java. An error names the step instead of a line. */
    public static JobDefinition parse(Job<?> job) {
        String text = job.toYaml();
        try {
            return parse(job.name(), text);
        } catch (YamlValue.LocatedException e) {
            String step = text.lines()
                    .limit(e.line)
                    .filter(line -> line.startsWith(STEP_PREFIX))
                    .reduce((first, second) -> second)
                    .map(line -> ", step "
                            + Json.parseStored(line.substring(STEP_PREFIX.length()))
                                    .asText())
                    .orElse("");
            throw new BadInputException("job " + job.name() + step + ": " + e.reason, e);
        }
    }

    /** Parses a definition from the database, which was validated by the version that stored it. */
    public static JobDefinition parseStored(String name, String text) {
        return parse(
                YamlValue.parse("the stored definition of " + name, text, true).asMap(KEYS), text);
    }

    private static JobDefinition parse(YamlMap job, String text) {
        String name = job.require("name").parseWith(JobFileParser::parseName);
        ZoneId zone = job.find("zone")
                .map(value -> value.parseWith(JobFileParser::parseZone))
                .orElse(ZoneId.of("UTC"));
        AttemptPolicy policy = StepParser.parsePolicy(job, AttemptPolicy.DEFAULT);
        Set<String> secrets = new TreeSet<>();
        JobParameters parameters = ParametersParser.parse(job);
        Function<String, StepSequence> hook = key -> job.find(key)
                .map(steps -> StepParser.parseHook(steps, policy, parameters, secrets))
                .orElse(StepSequence.EMPTY);
        JobDefinition parsed = new JobDefinition(
                name,
                text,
                job.find("schedule").map(value -> parseSchedule(value, zone)).orElse(null),
                zone,
                job.find("overlap")
                        .map(value ->
                                value.requireOneOf(List.of("skip", "allow")).equals("allow"))
                        .orElse(false),
                job.find("partitions")
                        .map(value -> value.parseInteger(1, 10_000))
                        .orElse(DEFAULT_PARTITIONS),
                job.find("max_threads")
                        .map(value -> value.parseInteger(1, 1_000))
                        .orElse(Integer.MAX_VALUE),
                parameters,
                job.find("tolerate")
                        .map(value -> value.parseWith(Tolerance::parse))
                        .orElse(Tolerance.NONE),
                job.find("max_downtime")
                        .map(value -> value.parseWith(Durations::parse))
                        .orElse(DEFAULT_MAX_DOWNTIME),
                parseHttpSettings(job, parameters, secrets),
                StepParser.parseSteps(job.require("steps"), policy, parameters, secrets),
                hook.apply("on_success"),
                hook.apply("on_failure"),
                Collections.unmodifiableSet(secrets));
        if (parsed.isQueue()) {
            job.rejectKeys(
                    List.of("schedule", "overlap", "params", "tolerate", "on_success", "on_failure"),
                    "does not go with a queue step, whose tasks are enqueued one by one");
        }
        job.find("http").ifPresent(http -> http.validate(() -> RequestSettingsValidator.validateJobSettings(parsed)));
        SyncParser.validateJob(parsed, job);
        return parsed;
    }

    private static CronSchedule parseSchedule(YamlValue value, ZoneId zone) {
        CronSchedule schedule = value.parseWith(text -> CronSchedule.parse(text, zone));
        value.validate(schedule::requireUnambiguous);
        return schedule;
    }

    private static String parseName(String name) {
        if (!NAME.matcher(name).matches()) {
            throw new BadInputException(
                    "use up to 100 lower-case letters, digits and hyphens, as in bus-stops; found " + name);
        }
        return name;
    }

    private static ZoneId parseZone(String zone) {
        if (!ZoneId.getAvailableZoneIds().contains(zone)) {
            throw new BadInputException(zone + " is not an IANA zone"
                    + NameSuggester.suggest(zone, ZoneId.getAvailableZoneIds())
                            .orElse(", such as Asia/Shanghai or UTC"));
        }
        return ZoneId.of(zone);
    }

    private static HttpSettings parseHttpSettings(YamlMap job, JobParameters parameters, Set<String> secrets) {
        YamlMap http = job.find("http").map(value -> value.asMap(HTTP_KEYS)).orElse(new YamlMap(job.self(), Map.of()));
        SymbolTable symbols = SymbolTable.forRun(parameters).withSecrets(secrets);
        return new HttpSettings(
                SourceParser.parseHeaders(http, symbols),
                SourceParser.parseParameters(http, "query", symbols),
                http.find("hosts").map(YamlValue::asListOrSingleton).orElse(List.of()).stream()
                        .map(host -> parseHost(host, secrets))
                        .toList(),
                LimitsParser.parseInterval(http),
                http.find("concurrency").map(LimitsParser::parseConcurrency).orElse(0),
                http.find("auth").map(new AuthParser(secrets)::parse).orElse(null));
    }

    private static Template parseHost(YamlValue host, Set<String> secrets) {
        Template template = new SymbolTable().withSecrets(secrets).compileTemplate(host);
        if (template.filterParts(Template.Secret.class).findAny().isEmpty()
                && (!HOST.matcher(host.getText()).matches()
                        || OriginPattern.forHost(host.getText()).isEmpty())) {
            throw host.createError(
                    "hosts: write a host or an origin, as in api.example, https://api.example:8443 or \"*.cdn.example\"; found "
                            + host.getText());
        }
        return template;
    }
}
