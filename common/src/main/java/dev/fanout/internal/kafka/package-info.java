/** The task message, and the settings of Kafka's clients. */
package dev.fanout.internal.kafka;
