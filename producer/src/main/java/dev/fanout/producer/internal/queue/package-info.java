/** Enqueueing single tasks, and moving them into runs. */
package dev.fanout.producer.internal.queue;
