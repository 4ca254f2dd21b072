/** Formats values for the console and the commands. */
package dev.fanout.console.format;
