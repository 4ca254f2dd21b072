package dev.fanout.api;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.fanout.internal.text.Strings;
import java.util.Locale;
import java.util.stream.Stream;

/** The priority of a task or a run within its job. */
public enum Priority {
    /** The task starts after those that were published before it. */
    NORMAL,
    /** The task starts ahead of the job's normal backlog, which still gets a tenth of the starts. */
    HIGH;

    /**
     * Parses {@code normal} or {@code high}.
     *
     * @throws BadInputException for any other text
     */
    public static Priority parse(String label) {
        return Stream.of(values())
                .filter(priority -> priority.getLabel().equals(label))
                .findFirst()
                .orElseThrow(() -> new BadInputException(
                        "priority must be normal or high; found " + Strings.abbreviate(label, 40)));
    }

    /** Returns the name in lower case, as in SQL and JSON. */
    @JsonValue
    public String getLabel() {
        return name().toLowerCase(Locale.ROOT);
    }
}
