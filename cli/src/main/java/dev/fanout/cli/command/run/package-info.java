/** Commands that start, inspect or change runs. */
package dev.fanout.cli.command.run;
