/** Whether and when a failed task runs again. */
package dev.fanout.worker.internal.retry;
