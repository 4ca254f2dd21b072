/** Watches job files, fires schedules and deletes old runs. */
package dev.fanout.producer.internal.schedule;
