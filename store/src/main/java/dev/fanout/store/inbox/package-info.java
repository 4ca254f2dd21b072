/** Enqueued tasks that are in no run yet, their keys, and requests to cancel them. */
package dev.fanout.store.inbox;
