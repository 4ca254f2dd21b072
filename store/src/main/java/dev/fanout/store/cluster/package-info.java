/** State that processes share: workers, their load, rate limits and notifications. */
package dev.fanout.store.cluster;
