package dev.fanout.dsl.time;

import dev.fanout.api.BadInputException;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A cron field: its bounds, its value names, and the parser of lists, ranges and steps. */
enum CronField {
    SECOND(0, 59, ""),
    MINUTE(0, 59, ""),
    HOUR(0, 23, ""),
    DAY(1, 31, ""),
    MONTH(1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"),
    WEEKDAY(0, 7, "SUN MON TUE WED THU FRI SAT");

    private static final Pattern ITEM = Pattern.compile("(?:[*?]|(\\w{1,3})(?:-(\\w{1,3}))?)(?:/([1-9]\\d{0,3}))?");

    private final int min;
    private final int max;
    private final String names;

    CronField(int min, int max, String names) {
        this.min = min;
        this.max = max;
        this.names = names;
    }

    BitSet parse(String field) {
        BitSet values = new BitSet();
        for (String item : field.split(",", -1)) {
            Matcher parts = ITEM.matcher(item);
            if (!parts.matches() || (item.contains("?") && this != DAY && this != WEEKDAY)) {
                throw newInvalidItemError(item);
            }
            int step = parts.group(3) == null ? 1 : Integer.parseInt(parts.group(3));
            int from = parts.group(1) == null ? min : parseValue(parts.group(1));
            boolean isOpenEnded = parts.group(1) == null || parts.group(3) != null;
            int to = parts.group(2) != null ? parseValue(parts.group(2)) : isOpenEnded ? max : from;
            if (this == WEEKDAY && to == 0 && from > 0) {
                to = 7;
            }
            if (from > to) {
                throw new BadInputException(
                        "\"%s\" is not a valid %s in a schedule: a range cannot wrap around; write two, as in 22-23,0-2"
                                .formatted(item, name().toLowerCase(Locale.ROOT)));
            }
            if (step > max + 1) {
                throw newInvalidItemError(item);
            }
            for (int value = from; value <= to; value += step) {
                values.set(value);
            }
        }
        return values;
    }

    private int parseValue(String token) {
        int nameIndex = List.of(names.split(" ", -1)).indexOf(token.toUpperCase(Locale.ROOT));
        int value = nameIndex >= 0 ? min + nameIndex : token.matches("\\d+") ? Integer.parseInt(token) : -1;
        if (value < min || value > max) {
            throw newInvalidItemError(token);
        }
        return value;
    }

    private BadInputException newInvalidItemError(String item) {
        return new BadInputException(
                "\"%s\" is not a valid %s in a schedule: use *, values from %d to %d%s, a-b, a,b or */n"
                        .formatted(
                                item, name().toLowerCase(Locale.ROOT), min, max, names.isEmpty() ? "" : " or names"));
    }
}
