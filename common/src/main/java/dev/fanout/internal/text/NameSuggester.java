package dev.fanout.internal.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;

/** Suggests the closest valid name for a misspelled one. */
public final class NameSuggester {
    private NameSuggester() {}

    /** Returns "; did you mean …?" if one of {@code candidates} is within a small edit distance of {@code name}. */
    public static Optional<String> suggest(String name, Collection<String> candidates) {
        int maxDistance = name.length() <= 4 ? 1 : 2;
        return candidates.stream()
                .filter(candidate -> Math.abs(candidate.length() - name.length()) <= maxDistance)
                .filter(candidate -> computeEditDistance(name, candidate) <= maxDistance)
                .min(Comparator.comparingInt(candidate -> computeEditDistance(name, candidate)))
                .map(candidate -> "; did you mean " + candidate + "?");
    }

    /** Returns a suggestion, or else the list of choices. */
    public static String suggestOrList(String name, Collection<String> candidates) {
        return suggest(name, candidates)
                .orElse(
                        candidates.isEmpty()
                                ? "; there are none"
                                : "; the choices are " + String.join(", ", candidates));
    }

    /** Returns the case-insensitive edit distance; a transposition of adjacent characters counts as one edit. */
    private static int computeEditDistance(String name, String candidate) {
        int[][] distances = new int[name.length() + 1][candidate.length() + 1];
        for (int i = 0; i <= name.length(); i++) {
            for (int j = 0; j <= candidate.length(); j++) {
                if (i == 0 || j == 0) {
                    distances[i][j] = i + j;
                    continue;
                }
                int substitutionCost = name.regionMatches(true, i - 1, candidate, j - 1, 1) ? 0 : 1;
                distances[i][j] = Math.min(
                        distances[i - 1][j - 1] + substitutionCost,
                        Math.min(distances[i - 1][j], distances[i][j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && name.charAt(i - 1) == candidate.charAt(j - 2)
                        && name.charAt(i - 2) == candidate.charAt(j - 1)) {
                    distances[i][j] = Math.min(distances[i][j], distances[i - 2][j - 2] + 1);
                }
            }
        }
        return distances[name.length()][candidate.length()];
    }
}
