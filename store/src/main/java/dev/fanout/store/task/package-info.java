/** Loads tasks and stores their outcomes. */
package dev.fanout.store.task;
