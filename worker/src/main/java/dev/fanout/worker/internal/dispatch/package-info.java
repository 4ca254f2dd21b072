/** Buffers tasks and assigns them to threads. */
package dev.fanout.worker.internal.dispatch;
