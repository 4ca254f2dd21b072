/** Runs one attempt at a task, from its input to its outcome. */
package dev.fanout.worker.internal.task;
