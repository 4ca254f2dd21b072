/** Rate and concurrency limits for each host, across the cluster. */
package dev.fanout.worker.internal.ratelimit;
