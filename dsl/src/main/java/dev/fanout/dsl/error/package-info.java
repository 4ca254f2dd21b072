/** The failures of a step, each of which is retryable or permanent. */
package dev.fanout.dsl.error;
