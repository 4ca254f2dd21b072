package dev.fanout.dsl.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fanout.dsl.column.Cell;
import dev.fanout.dsl.error.ErrorCode;
import dev.fanout.dsl.error.StepException;
import dev.fanout.dsl.input.Rerun;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.internal.json.CsvRow;
import dev.fanout.internal.text.Strings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Maps rows to table cells, and validates their keys. */
final class TableRowMapper {
    private record Key(String step, List<String> values) {}

    private final Map<Key, StepOutput.SavedRow> rowsByKey = new HashMap<>();
    private final boolean detectsKeyConflicts;

    TableRowMapper(boolean detectsKeyConflicts) {
        this.detectsKeyConflicts = detectsKeyConflicts;
    }

    StepOutput.SavedRow mapRow(Step step, SaveTarget save, JsonNode row, @Nullable Rerun rerun) {
        List<@Nullable Cell> cells = new ArrayList<>(save.columns().size());
        for (String column : save.columns()) {
            if (row instanceof CsvRow record && !record.has(column)) {
                throw StepException.retryable(ErrorCode.CONTENT, record.describeMissingColumn(column));
            }
            cells.add(Cell.fromJson(row.path(column)));
        }
        List<String> key = new ArrayList<>(save.key().size());
        for (String column : save.key()) {
            Cell cell = cells.get(save.columns().indexOf(column));
            if (cell == null) {
                throw StepException.permanent(
                        ErrorCode.STORAGE, "a row for " + save.getTableName() + " has a null key: " + column);
            }
            key.add(cell.text());
        }
        if (save.hasAutoColumns()) {
            cells.add(Cell.fromJson(row));
        }
        StepOutput.SavedRow savedRow = new StepOutput.SavedRow(step, key, cells, rerun);
        StepOutput.SavedRow previousRow =
                detectsKeyConflicts ? rowsByKey.put(new Key(step.name(), key), savedRow) : null;
        if (previousRow != null && !previousRow.cells().equals(cells)) {
            throw StepException.permanent(
                    ErrorCode.STORAGE,
                    "two different rows for %s have the key %s = %s; add a column to the key"
                            .formatted(save.getTableName(), save.key(), Strings.abbreviate(key.toString(), 200)));
        }
        return savedRow;
    }
}
