/** The composition root of a worker. */
package dev.fanout.worker.internal.runtime;
