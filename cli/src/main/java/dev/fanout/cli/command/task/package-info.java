/** The commands that add and show single tasks. */
package dev.fanout.cli.command.task;
