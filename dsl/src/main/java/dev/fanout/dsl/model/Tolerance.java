package dev.fanout.dsl.model;

import dev.fanout.api.BadInputException;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How many of a run's tasks may be dead, or of a table's rows removed: a count or a percentage. */
public record Tolerance(BigDecimal amount, boolean isPercentage) {
    public static final Tolerance NONE = new Tolerance(BigDecimal.ZERO, false);

    private static final Pattern SYNTAX = Pattern.compile("(\\d{1,9})|(100|\\d{1,2}(?:\\.\\d{1,9})?) ?%");

    public static Tolerance parse(String text) {
        Matcher parts = SYNTAX.matcher(text);
        if (!parts.matches()) {
            throw new BadInputException("write a number or a percentage up to 100, as in 5 or 0.1%; found " + text);
        }
        boolean isPercentage = parts.group(1) == null;
        return new Tolerance(new BigDecimal(parts.group(isPercentage ? 2 : 1)), isPercentage);
    }

    public boolean allowsCount(long count, long totalCount) {
        BigDecimal maxCount =
                isPercentage ? amount.multiply(BigDecimal.valueOf(totalCount)).movePointLeft(2) : amount;
        return BigDecimal.valueOf(count).compareTo(maxCount) <= 0;
    }

    @Override
    public String toString() {
        return amount.toPlainString() + (isPercentage ? "%" : "");
    }

    public boolean isUnlimited() {
        return isPercentage && amount.intValue() == 100;
    }
}
