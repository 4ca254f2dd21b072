package dev.fanout.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.console.format.ValueFormatter;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Standard output and standard error in UTF-8, with control characters in user-supplied text escaped. */
public final class Terminal {
    /** Results. It is buffered: flush it before waiting. */
    public static final PrintStream OUT =
            new PrintStream(new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16), false, UTF_8);

    /** Progress and logs. */
    public static final PrintStream ERR = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);

    private static final boolean IS_DUMB_TERMINAL = "dumb".equals(System.getenv("TERM"));

    /** Set by the launcher, because Java cannot detect which of stdout and stderr is a terminal. */
    public static final boolean OUT_IS_TERMINAL = Boolean.getBoolean("fanout.stdout.terminal");

    public static final boolean ERR_CAN_REDRAW = Boolean.getBoolean("fanout.stderr.terminal") && !IS_DUMB_TERMINAL;

    /** Control characters and bidirectional formatting characters. */
    private static final Pattern CONTROL_CHARACTERS = Pattern.compile("[\\p{Cc}\\u202A-\\u202E\\u2066-\\u2069]");

    private Terminal() {}

    /** Escapes every character in {@code text} that a terminal would interpret, including line breaks. */
    public static String escapeControlCharacters(String text) {
        return CONTROL_CHARACTERS
                .matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(
                        switch (match.group()) {
                            case "\n" -> "\\n";
                            case "\r" -> "\\r";
                            case "\t" -> "\\t";
                            default -> "\\u%04x".formatted((int) match.group().charAt(0));
                        }));
    }

    /** Prints a line of the result. */
    public static void printLine(String line) {
        OUT.println(escapeControlCharacters(line));
    }

    /** Prints {@code line} to standard error, above the progress bar. */
    public static void printStderr(String line) {
        ERR.print(getClearLineSequence() + escapeControlCharacters(line) + System.lineSeparator());
    }

    static String getClearLineSequence() {
        return ERR_CAN_REDRAW ? "\r\033[K" : "";
    }

    public static void printJson(Object value) {
        printLine(ValueFormatter.formatJson(value));
    }
}
