/** The settings and counters that a worker's parts share. */
package dev.fanout.worker.internal;
