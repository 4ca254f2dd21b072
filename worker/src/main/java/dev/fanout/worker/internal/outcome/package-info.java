/** Stores finished attempts in batches. */
package dev.fanout.worker.internal.outcome;
