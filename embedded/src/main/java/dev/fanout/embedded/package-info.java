/** Starts and stops the embedded Kafka and PostgreSQL. */
package dev.fanout.embedded;
