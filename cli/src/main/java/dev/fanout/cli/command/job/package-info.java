/** Commands that inspect or change jobs. */
package dev.fanout.cli.command.job;
