/** Resolves and reads the offset ranges of a replay. */
package dev.fanout.producer.internal.replay;
