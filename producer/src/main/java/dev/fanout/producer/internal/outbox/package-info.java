/** Publishes the outbox to Kafka, and reconciles it with committed offsets. */
package dev.fanout.producer.internal.outbox;
