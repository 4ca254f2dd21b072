package dev.fanout.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fanout.dsl.model.JobDefinition;
import dev.fanout.dsl.parser.JobFileParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.IOUtils;

/** The job {@code examples/bus-stops.yaml}, which is built in. */
public final class SampleJob {
    private SampleJob() {}

    /** Writes the job and lines.csv to {@code directory}, with {@code siteUrl} as base URL, and returns the job file. */
    public static Path writeTo(Path directory, String siteUrl) throws IOException {
        Files.createDirectories(directory);
        Files.writeString(directory.resolve("lines.csv"), readResource("lines.csv"));
        return Files.writeString(directory.resolve("bus-stops.yaml"), renderYaml(siteUrl));
    }

    /** The same job with its lines as a range, so that it can be run again from any machine. */
    public static JobDefinition createWithoutFiles(String siteUrl) throws IOException {
        return JobFileParser.parse(
                "the sample job",
                renderYaml(siteUrl).replace("file: lines.csv", "range: {from: 1, to: 1000}\n    fields: {id: .}"));
    }

    private static String renderYaml(String siteUrl) throws IOException {
        return readResource("bus-stops.yaml").replace("http://127.0.0.1:" + SampleSite.DEFAULT_PORT, siteUrl);
    }

    private static String readResource(String name) throws IOException {
        return IOUtils.toString(requireNonNull(SampleJob.class.getResource(name)), UTF_8);
    }
}
