package dev.fanout.embedded;

import java.io.IOException;

/** An embedded server: a separate process that outlives the command that started it while other commands use it. */
interface EmbeddedServer {
    /** Returns the server's name, as used for its lock file in the data directory. */
    String getName();

    /**
     * Starts the server unless it is running, and returns its loopback port. The caller holds the data directory lock.
     */
    int ensureStarted() throws IOException, InterruptedException;

    /** Stops the server if it is running. The caller holds the data directory lock. */
    void stop() throws IOException, InterruptedException;
}
