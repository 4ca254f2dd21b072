package dev.fanout.store.task;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.fanout.api.BadInputException;
import dev.fanout.api.RunSummary;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The state of a task, and the legal transitions between states. */
public enum TaskState {
    PENDING,
    SUCCEEDED,
    SKIPPED,
    DEAD,
    DISMISSED,
    CANCELLED;

    /** An unknown {@code label} throws a {@link BadInputException} that lists the valid states. */
    public static TaskState parse(String label) {
        return Stream.of(values())
                .filter(state -> state.getLabel().equals(label))
                .findFirst()
                .orElseThrow(() -> new BadInputException("unknown state " + label + "; the choices are "
                        + Stream.of(values()).map(TaskState::getLabel).collect(Collectors.joining(", "))));
    }

    @JsonValue
    public String getLabel() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** A retry of a run makes its dead tasks, and those that an abort cancelled, pending again. */
    public boolean canTransitionTo(TaskState target) {
        return switch (this) {
            case PENDING -> target == SUCCEEDED || target == SKIPPED || target == DEAD || target == CANCELLED;
            case DEAD -> target == PENDING || target == DISMISSED;
            case CANCELLED -> target == PENDING;
            case SUCCEEDED, SKIPPED, DISMISSED -> false;
        };
    }

    /** Returns the labels of the states from which a task can enter this state. */
    List<String> listSourceLabels() {
        return Stream.of(values())
                .filter(source -> source.canTransitionTo(this))
                .map(TaskState::getLabel)
                .toList();
    }

    /** Returns true if every task in this state has an error. */
    public boolean hasError() {
        return this == DEAD || this == DISMISSED;
    }

    public long countTasks(RunSummary run) {
        return switch (this) {
            case PENDING -> run.pending();
            case SUCCEEDED -> run.succeeded();
            case SKIPPED -> run.skipped();
            case DEAD -> run.dead();
            case DISMISSED -> run.dismissed();
            case CANCELLED -> run.cancelled();
        };
    }
}
