/** Parsing and formatting of durations. */
package dev.fanout.internal.time;
