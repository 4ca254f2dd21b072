package dev.fanout.dsl.column;

import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column or of a statement's parameter.
 *
 * @param declaredName the type in SQL, with its modifiers; for a domain, the domain
 * @param baseName the type below any domain, without modifiers: a cast to varchar(3) would truncate silently
 * @param modifiers the length, or the precision and scale
 * @param element the type of an array's elements or of a range's bounds
 */
public record ColumnType(
        String declaredName,
        String baseName,
        Kind kind,
        List<Integer> modifiers,
        @Nullable ColumnType element,
        boolean isDomain) {

    private static final Pattern MODIFIERS = Pattern.compile("\\((\\d{1,9})(?:, ?(-?\\d{1,9}))?\\)");

    public enum Kind {
        TEXT,
        INTEGER,
        DECIMAL,
        FLOAT,
        MONEY,
        BOOLEAN,
        UUID,
        BINARY,
        JSON,
        DATE,
        TIME,
        TIME_WITH_ZONE,
        TIMESTAMP,
        TIMESTAMP_WITH_ZONE,
        ARRAY,
        RANGE,
        OTHER;

        /** Classifies a type by its SQL name and its {@code pg_type.typcategory}. */
        public static Kind classify(String baseName, char category) {
            return switch (baseName) {
                case "smallint", "integer", "bigint" -> INTEGER;
                case "numeric" -> DECIMAL;
                case "real", "double precision" -> FLOAT;
                case "money" -> MONEY;
                case "boolean" -> BOOLEAN;
                case "uuid" -> UUID;
                case "bytea" -> BINARY;
                case "json", "jsonb" -> JSON;
                case "date" -> DATE;
                case "time without time zone" -> TIME;
                case "time with time zone" -> TIME_WITH_ZONE;
                case "timestamp without time zone" -> TIMESTAMP;
                case "timestamp with time zone" -> TIMESTAMP_WITH_ZONE;
                case "\"char\"" -> TEXT;
                default -> category == 'S' ? TEXT : category == 'A' ? ARRAY : category == 'R' ? RANGE : OTHER;
            };
        }
    }

    /** Returns the numbers in the parentheses of a type's name. A precision without a scale has the scale 0. */
    public static List<Integer> parseModifiers(String typeName, Kind kind) {
        Matcher numbers = MODIFIERS.matcher(typeName);
        if (kind == Kind.FLOAT || !numbers.find()) {
            return List.of();
        }
        return List.of(
                Integer.parseInt(numbers.group(1)),
                Integer.parseInt(Objects.requireNonNullElse(numbers.group(2), "0")));
    }

    /** Returns true for a date or time, or an array or range of them. */
    public boolean isTemporal() {
        return switch (kind) {
            case DATE, TIME, TIME_WITH_ZONE, TIMESTAMP, TIMESTAMP_WITH_ZONE -> true;
            default -> element != null && element.isTemporal();
        };
    }

    /** Returns true if PostgreSQL can still reject a value that {@link ColumnConverter} accepts. */
    public boolean needsServerValidation() {
        return isDomain
                || switch (kind) {
                    case MONEY, BINARY, ARRAY, RANGE, OTHER -> true;
                    default -> false;
                };
    }

    /** Returns true if a column of this type satisfies a job's declaration of {@code declared}. */
    public boolean satisfies(ColumnType declared) {
        return baseName.equals(declared.baseName)
                && (declared.modifiers.isEmpty() || declared.modifiers.equals(modifiers))
                && (!declared.isDomain || isDomain);
    }
}
