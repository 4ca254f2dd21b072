package dev.fanout.released;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Compares lines with a file in {@code src/test/resources/released}. {@code -Dgolden.update} rewrites the file. */
final class GoldenFile {
    private GoldenFile() {}

    static void assertMatches(String name, Stream<String> lines) throws IOException {
        Path file = Path.of("src/test/resources/released", name);
        List<String> actual = lines.distinct().sorted().toList();
        if (Boolean.getBoolean("golden.update")) {
            Files.createDirectories(file.getParent());
            Files.write(file, actual);
        }
        assertThat(actual)
                .as("%s; a line may be added with -Dgolden.update, and removing one breaks users", name)
                .containsExactlyInAnyOrderElementsOf(Files.readAllLines(file));
    }
}
