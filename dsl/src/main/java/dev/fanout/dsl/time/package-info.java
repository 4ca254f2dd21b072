/** Dates, periods, zone abbreviations and cron schedules. */
package dev.fanout.dsl.time;
