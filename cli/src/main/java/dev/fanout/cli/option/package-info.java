/** Options that several commands share. */
package dev.fanout.cli.option;
