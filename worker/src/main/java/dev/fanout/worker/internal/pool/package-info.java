/** The task threads and their timeouts. */
package dev.fanout.worker.internal.pool;
