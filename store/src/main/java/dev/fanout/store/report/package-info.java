/** Queries for lag, progress and statistics. */
package dev.fanout.store.report;
