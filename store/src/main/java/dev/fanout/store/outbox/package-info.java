/** The outbox, through which every task message reaches Kafka. */
package dev.fanout.store.outbox;
