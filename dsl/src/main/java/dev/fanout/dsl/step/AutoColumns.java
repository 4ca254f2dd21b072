package dev.fanout.dsl.step;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.fanout.dsl.column.Cell;
import dev.fanout.dsl.error.StorageException;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of a step with {@code columns: auto}, and the columns that they need. */
public final class AutoColumns {
    public static final int MAX_COLUMNS = 1_000;

    private final Step step;
    private final List<StepOutput.SavedRow> savedRows;
    private final List<JsonNode> rows;
    private final Map<String, String> typesByColumn = new LinkedHashMap<>();

    /** {@code savedRows} are one or more rows of one step. */
    public AutoColumns(List<StepOutput.SavedRow> savedRows) {
        this.step = savedRows.get(0).step();
        this.savedRows = savedRows;
        this.rows = savedRows.stream().map(AutoColumns::restoreRow).toList();
        for (JsonNode row : rows) {
            for (Map.Entry<String, JsonNode> member : row.properties()) {
                if (!member.getValue().isNull()) {
                    typesByColumn.merge(member.getKey(), inferType(member.getValue()), AutoColumns::widenType);
                }
            }
        }
        typesByColumn.keySet().forEach(this::validateColumn);
    }

    /** A CSV's header can differ from the key in letter case. */
    private static JsonNode restoreRow(StepOutput.SavedRow row) {
        List<String> key = requireNonNull(row.step().save()).key();
        ObjectNode members = (ObjectNode)
                Json.parseStored(requireNonNull(row.cells().get(key.size())).text());
        for (int i = 0; i < key.size(); i++) {
            String column = key.get(i);
            if (!members.has(column)) {
                members.properties().removeIf(member -> member.getKey().equalsIgnoreCase(column));
                members.put(column, row.key().get(i));
            }
        }
        return members;
    }

    private boolean isValidColumn(String name) {
        return SaveTarget.isValidIdentifier(name)
                && requireNonNull(step.save())
                        .sync()
                        .findMarkColumn()
                        .filter(name::equalsIgnoreCase)
                        .isEmpty();
    }

    private void validateColumn(String name) {
        if (!isValidColumn(name)) {
            throw new StorageException(
                    step.name(),
                    "the member \"" + Strings.abbreviate(name, 100)
                            + "\" cannot be a column: a name has 1 to 63 bytes, and differs from that of mark; rename or delete it in rows",
                    false);
        }
    }

    private static String inferType(JsonNode value) {
        if (value.isNumber()) {
            return value.isIntegralNumber() && value.canConvertToLong() ? "bigint" : "numeric";
        }
        return value.isContainerNode() ? "jsonb" : value.isBoolean() ? "boolean" : "text";
    }

    /** Returns the narrowest type that can store the values of both types. */
    public static String widenType(String first, String second) {
        if (first.equals(second)) {
            return first;
        }
        Set<String> types = Set.of(first, second);
        return types.contains("jsonb") ? "jsonb" : types.equals(Set.of("bigint", "numeric")) ? "numeric" : "text";
    }

    /** Returns the type of each member that has a value in any row. */
    public Map<String, String> getTypesByColumn() {
        return typesByColumn;
    }

    /** Returns the members that are null in every row that has them, and could be columns. */
    public List<String> listNullMembers() {
        return rows.stream()
                .flatMap(row -> row.properties().stream())
                .map(Map.Entry::getKey)
                .filter(name -> !typesByColumn.containsKey(name))
                .distinct()
                .filter(this::isValidColumn)
                .toList();
    }

    /** Returns the step with fixed columns: the key, the rows' members and {@code otherColumns}. */
    public Step createStep(Collection<String> otherColumns) {
        SaveTarget save = requireNonNull(step.save());
        List<String> columns = Stream.of(save.key(), typesByColumn.keySet(), otherColumns)
                .flatMap(Collection::stream)
                .distinct()
                .toList();
        if (columns.size() > MAX_COLUMNS) {
            throw new StorageException(
                    step.name(),
                    "columns: auto passes the limit of " + MAX_COLUMNS + " columns; nest the members in rows",
                    false);
        }
        return step.withSave(save.withColumns(columns, typesByColumn));
    }

    /** Returns the rows with one cell for each column of {@code fixedStep}, which {@link #createStep} has returned. */
    public List<StepOutput.SavedRow> expandRows(Step fixedStep) {
        List<String> columns = requireNonNull(fixedStep.save()).columns();
        return IntStream.range(0, rows.size())
                .mapToObj(index -> new StepOutput.SavedRow(
                        fixedStep,
                        savedRows.get(index).key(),
                        columns.stream()
                                .<@Nullable Cell>map(
                                        column -> Cell.fromJson(rows.get(index).path(column)))
                                .toList(),
                        savedRows.get(index).rerun()))
                .toList();
    }
}
