package dev.fanout.dsl.step;

import dev.fanout.dsl.model.Step;
import java.util.List;
import java.util.Set;

/** The destination of a {@link StepDriver}'s entries: the database in a run, the terminal in {@code fanout try}. */
public interface StepSink {
    void addEntry(StepOutput.Entry entry);

    /** Writes the buffered entries, so that a following statement sees them. */
    void flush();

    /** Records {@code values} for the {@code unique} check of {@code step}, and returns those that are new. */
    Set<String> recordAndFilterNewValues(Step step, List<String> values);
}
