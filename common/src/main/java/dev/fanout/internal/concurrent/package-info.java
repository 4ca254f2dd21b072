/** Threads, background loops, backoff and log context. */
package dev.fanout.internal.concurrent;
