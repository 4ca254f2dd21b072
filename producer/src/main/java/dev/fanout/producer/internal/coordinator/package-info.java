/** The background tasks that advance runs, and the polling of callers that await one. */
package dev.fanout.producer.internal.coordinator;
