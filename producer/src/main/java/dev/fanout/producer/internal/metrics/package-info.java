/** The meters of jobs. Only a process that has Micrometer loads this package. */
package dev.fanout.producer.internal.metrics;
