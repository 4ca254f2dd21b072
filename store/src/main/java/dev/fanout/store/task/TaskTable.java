package dev.fanout.store.task;

/** A table that contains tasks. */
public enum TaskTable {
    TASKS("fanout.task"),
    /** The copies of a replay's dry run, which consume no id and leave no dead tuples in the task table. */
    REPLAY_PREVIEW("pg_temp.replay_preview");

    private final String name;

    TaskTable(String name) {
        this.name = name;
    }

    public String getName() {
        return name;
    }
}
