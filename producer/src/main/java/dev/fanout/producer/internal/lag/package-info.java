/** Measures a job's lag and evaluates its health. */
package dev.fanout.producer.internal.lag;
