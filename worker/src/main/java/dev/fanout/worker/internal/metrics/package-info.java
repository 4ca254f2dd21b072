/** A worker's meters. Only a process that has Micrometer loads this package. */
package dev.fanout.worker.internal.metrics;
