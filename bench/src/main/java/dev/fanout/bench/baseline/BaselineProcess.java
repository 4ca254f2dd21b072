package dev.fanout.bench.baseline;

import dev.fanout.bench.workload.BenchmarkEnvironment;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Builds the command for a baseline's worker process, with the same JVM options as Fanout's launcher. */
final class BaselineProcess {
    private BaselineProcess() {}

    /** {@code classPathPrefix} is prepended to the benchmark's class path. */
    static ProcessBuilder of(
            BenchmarkEnvironment environment, String classPathPrefix, Class<?> mainClass, String... arguments) {
        return environment.buildCommand(Stream.concat(
                        Stream.of(
                                Path.of(System.getProperty("java.home"), "bin", "java")
                                        .toString(),
                                "-XX:+UseSerialGC",
                                "-XX:-UsePerfData",
                                "-XX:TieredStopAtLevel=" + getCompilerLevel(),
                                "-Dfanout.log.level=error",
                                "-cp",
                                classPathPrefix + System.getProperty("java.class.path"),
                                mainClass.getName()),
                        Stream.of(arguments))
                .toList());
    }

    private static int getCompilerLevel() {
        boolean isOptimizerRequested =
                System.getenv().getOrDefault("FANOUT_JAVA_OPTS", "").contains("-XX:TieredStopAtLevel=4");
        return isOptimizerRequested || Runtime.getRuntime().availableProcessors() > 2 ? 4 : 1;
    }
}
