/** The composition roots of the processes that start and coordinate runs. */
package dev.fanout.producer.internal.runtime;
