package dev.fanout.cli.dryrun;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.cli.output.Table;
import dev.fanout.cli.output.Terminal;
import dev.fanout.console.format.ValueFormatter;
import dev.fanout.dsl.input.CredentialMembers;
import dev.fanout.dsl.model.SaveTarget;
import dev.fanout.dsl.model.Step;
import dev.fanout.internal.json.Json;
import dev.fanout.internal.text.Strings;
import dev.fanout.internal.time.Durations;
import dev.fanout.worker.internal.http.RequestTrace;
import dev.fanout.worker.internal.http.Response;
import dev.fanout.worker.internal.request.PreparedRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Masks what a dry run finds, and prints it as text at once, or as one JSON document at the end. */
public final class DryRunOutput implements RequestTrace {
    private static final int MAX_PREVIEW_CHARS = 300;

    /** {@code response} has the status, the headers and the start of the body, if they were requested. */
    record Exchange(
            String request,
            int status,
            int bytes,
            long millis,
            @Nullable String response) {}

    record Save(String table, List<String> key, List<String> columns, List<List<@Nullable String>> rows) {}

    /** {@code rows} are the first of {@code rowCount}. */
    record StepReport(
            String step,
            List<Exchange> requests,
            List<String> notes,
            long rowCount,
            List<JsonNode> rows,
            @Nullable Save save,
            @Nullable String error) {}

    record Report(boolean succeeded, List<StepReport> steps) {}

    private final UnaryOperator<String> masker;
    private final boolean isJson;
    private final boolean showsResponses;
    private final List<StepReport> steps = new ArrayList<>();
    private final List<Exchange> exchanges = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    /** The lines of a response wait for its rows, whose tokens must be masked in them. */
    private final List<String> responseLines = new ArrayList<>();

    public DryRunOutput(UnaryOperator<String> masker, boolean isJson, boolean showsResponses) {
        this.masker = masker;
        this.isJson = isJson;
        this.showsResponses = showsResponses;
    }

    @Override
    public void onRequest(PreparedRequest request) {
        printResponseLines();
        printMasked("  " + request);
        request.headers().forEach(header -> printMasked("    " + header.name() + ": " + header.value()));
        Optional.ofNullable(request.body()).ifPresent(body -> printMasked("    " + body.text()));
    }

    @Override
    public void onResponse(Response response, Duration elapsedTime) {
        printMasked("  → %d, %d bytes in %s"
                .formatted(response.getStatus(), response.getBodySize(), Durations.format(elapsedTime)));
        String text = showsResponses ? response.formatDiagnostics(masker).split("\n\n", 2)[1] : null;
        Stream.ofNullable(text).flatMap(String::lines).forEach(responseLines::add);
        exchanges.add(new Exchange(
                response.getRequest().toString(),
                response.getStatus(),
                response.getBodySize(),
                elapsedTime.toMillis(),
                text));
    }

    void addTaskInput(long taskId, JsonNode input) {
        printMasked("task " + taskId + ": "
                + maskAndTruncate(Json.write(CredentialMembers.omitRows(input)), MAX_PREVIEW_CHARS));
    }

    void startStep(String heading) {
        printMasked(heading);
    }

    void addNote(String note) {
        notes.add(note);
    }

    void endFailedStep(Step step, String error) {
        endStep(step, 0, List.of(), null, error);
        printMasked("  failed: " + error);
    }

    void endStep(Step step, StepPreview preview) {
        long rowCount = preview.getRowCount();
        SaveTarget target = step.save();
        Save save = target == null || rowCount == 0
                ? null
                : new Save(target.getTableName(), target.key(), preview.getSavedColumns(), preview.getFirstSavedRows());
        endStep(step, rowCount, preview.getFirstRows(), save, null);
        printMasked("  " + ValueFormatter.formatCount(rowCount, step.batchSize() == 0 ? "row" : "list")
                + (rowCount > StepPreview.MAX_PREVIEW_ROWS ? "; the first " + StepPreview.MAX_PREVIEW_ROWS : "")
                + (rowCount == 0 ? "" : ":"));
        preview.getFirstRows()
                .forEach(row -> printMasked("    " + maskAndTruncate(Json.write(row), MAX_PREVIEW_CHARS)));
        if (save != null && !isJson) {
            printMasked("  would save to " + save.table() + ", by " + String.join(", ", save.key()) + ":");
            try (Table table = new Table("    ", save.columns())) {
                save.rows()
                        .forEach(row -> table.addRow(row.stream()
                                .map(value -> value == null ? "" : maskAndTruncate(value, 80))
                                .toArray()));
            }
        }
    }

    private void endStep(Step step, long rowCount, List<JsonNode> rows, @Nullable Save save, @Nullable String error) {
        printResponseLines();
        notes.forEach(note -> printMasked("  " + note));
        steps.add(new StepReport(step.name(), List.copyOf(exchanges), List.copyOf(notes), rowCount, rows, save, error));
        exchanges.clear();
        notes.clear();
    }

    void endRun(boolean hasSucceeded) {
        if (isJson) {
            Terminal.printJson(
                    maskValues(Json.parseStored(ValueFormatter.formatJson(new Report(hasSucceeded, steps)))));
        } else if (hasSucceeded) {
            printMasked("Nothing was stored.");
        }
    }

    private JsonNode maskValues(JsonNode value) {
        if (value.isArray()) {
            return Json.createArray()
                    .addAll(Json.streamValues(value).map(this::maskValues).toList());
        }
        if (value.isObject()) {
            ObjectNode masked = Json.createObject();
            value.properties()
                    .forEach(member -> masked.set(masker.apply(member.getKey()), maskValues(member.getValue())));
            return masked;
        }
        String text = masker.apply(value.asText());
        return text.equals(value.asText()) ? value : TextNode.valueOf(text);
    }

    private void printResponseLines() {
        responseLines.forEach(line -> printMasked("    " + line));
        responseLines.clear();
    }

    private String maskAndTruncate(String text, int maxLength) {
        return Strings.abbreviate(masker.apply(text), maxLength);
    }

    private void printMasked(String line) {
        if (!isJson) {
            Terminal.printLine(masker.apply(line));
            Terminal.OUT.flush();
        }
    }
}
