/** Reassigns waiting tasks to workers that are about to be idle. */
package dev.fanout.worker.internal.balance;
