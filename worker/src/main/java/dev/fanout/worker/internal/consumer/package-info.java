/** Polls task messages, loads their tasks and commits offsets. */
package dev.fanout.worker.internal.consumer;
