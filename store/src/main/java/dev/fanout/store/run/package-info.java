/** Runs, their counters, their files and their lock. */
package dev.fanout.store.run;
