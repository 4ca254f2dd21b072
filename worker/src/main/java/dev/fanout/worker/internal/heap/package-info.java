/** The heap budget for large bodies and outputs. */
package dev.fanout.worker.internal.heap;
