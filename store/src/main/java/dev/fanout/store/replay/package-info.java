/** The SQL of replays and offset resets. */
package dev.fanout.store.replay;
