package dev.fanout.internal.text;

import java.util.Collection;
import java.util.List;

/** Matches the names of columns, tables and schemas. */
public final class Names {
    private Names() {}

    /** Returns {@code name} if it is among {@code candidates}, and otherwise those that differ only in letter case. */
    public static List<String> findIgnoringCase(String name, Collection<String> candidates) {
        return candidates.contains(name)
                ? List.of(name)
                : candidates.stream().filter(name::equalsIgnoreCase).toList();
    }
}
