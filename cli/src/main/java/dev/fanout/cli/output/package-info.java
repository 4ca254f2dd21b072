/** Terminal output, tables and log formats. */
package dev.fanout.cli.output;
