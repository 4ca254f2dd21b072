package dev.fanout.dsl.column;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.regex.Pattern;

/** Converts text to PostgreSQL's number types. It neither rounds a fraction to an integer nor guesses a separator. */
final class NumberConverter {
    private static final int MAX_DIGITS = 131_072;
    private static final int MAX_FRACTION_DIGITS = 16_383;
    private static final Pattern DECIMAL = Pattern.compile("[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d{1,6})?");
    private static final Pattern NON_FINITE = Pattern.compile("(?i)nan|[-+]?inf(inity)?");
    private static final Pattern MONEY = Pattern.compile("[^\\d,.]*(\\d{1,3}(,\\d{3})+|\\d*)(\\.\\d*)?[^\\d,.]*");

    private NumberConverter() {}

    static String toInteger(String text, ColumnType type) throws ConversionException {
        long max = switch (type.baseName()) {
            case "smallint" -> Short.MAX_VALUE;
            case "integer" -> Integer.MAX_VALUE;
            default -> Long.MAX_VALUE;
        };
        if (text.length() <= 18 && isDigits(text) && Long.parseLong(text) <= max) {
            return text;
        }
        BigDecimal number = parse(text);
        if (number.compareTo(BigDecimal.valueOf(max)) > 0 || number.compareTo(BigDecimal.valueOf(-max - 1)) < 0) {
            throw new ConversionException(
                    "it is out of range; use a column of type " + (max == Long.MAX_VALUE ? "numeric" : "bigint"));
        }
        try {
            return Long.toString(number.longValueExact());
        } catch (ArithmeticException e) {
            throw new ConversionException("it has a fraction; apply round, or use a column of type numeric");
        }
    }

    private static boolean isDigits(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < '0' || text.charAt(i) > '9') {
                return false;
            }
        }
        return true;
    }

    static String toDecimal(String text, ColumnType type) throws ConversionException {
        if (NON_FINITE.matcher(text).matches()) {
            return text;
        }
        BigDecimal number = parse(text);
        List<Integer> modifiers = type.modifiers();
        if (number.scale() > MAX_FRACTION_DIGITS
                || number.precision() - number.scale() > MAX_DIGITS
                || (!modifiers.isEmpty()
                        && number.setScale(modifiers.get(1), RoundingMode.HALF_UP)
                                        .precision()
                                > modifiers.get(0))) {
            throw new ConversionException("it is out of range; use a column with a greater precision");
        }
        return text;
    }

    static String toFloat(String text, ColumnType type) throws ConversionException {
        if (NON_FINITE.matcher(text).matches()) {
            return text;
        }
        BigDecimal number = parse(text);
        double nearest = type.baseName().equals("real") ? Float.parseFloat(text) : Double.parseDouble(text);
        if (Double.isInfinite(nearest) || (nearest == 0 && number.signum() != 0)) {
            throw new ConversionException("it is out of range; use a column of type numeric");
        }
        return text;
    }

    /** PostgreSQL ignores every comma in an amount, and would read 9,50 as 950. */
    static String toMoney(String text) throws ConversionException {
        if (!MONEY.matcher(text).matches()) {
            throw newFormatError(text);
        }
        return text;
    }

    private static BigDecimal parse(String text) throws ConversionException {
        if (text.length() > MAX_DIGITS || !DECIMAL.matcher(text).matches()) {
            throw newFormatError(text);
        }
        return new BigDecimal(text);
    }

    private static ConversionException newFormatError(String text) {
        return new ConversionException("it is not a number such as 1234.5; "
                + (text.contains(",")
                        ? "remove a thousands separator with gsub(\",\"; \"\"), or replace a decimal comma with sub(\",\"; \".\")"
                        : "clean it in fields, or turn it into null there"));
    }
}
