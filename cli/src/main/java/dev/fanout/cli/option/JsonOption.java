package dev.fanout.cli.option;

import dev.fanout.cli.output.Terminal;
import java.util.function.Consumer;
import picocli.CommandLine.Option;

/** {@code --json}, which every report takes. */
public final class JsonOption {
    @Option(names = "--json", order = 40, description = "Print the result as JSON.")
    private boolean isEnabled;

    public boolean isEnabled() {
        return isEnabled;
    }

    /** Prints {@code result} as JSON if --json is set, and otherwise with {@code textPrinter}. */
    public <T> void print(T result, Consumer<T> textPrinter) {
        if (isEnabled) {
            Terminal.printJson(result);
        } else {
            textPrinter.accept(result);
        }
    }
}
