/** Exit codes and shutdown signals. */
package dev.fanout.cli.process;
