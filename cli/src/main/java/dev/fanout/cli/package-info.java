/** The entry point of the fanout command. */
package dev.fanout.cli;
