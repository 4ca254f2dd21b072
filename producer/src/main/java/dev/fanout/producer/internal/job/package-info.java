/** Job definitions, and who may replace them. */
package dev.fanout.producer.internal.job;
