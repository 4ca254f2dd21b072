/** Follows one row through a job and stores nothing. */
package dev.fanout.cli.dryrun;
