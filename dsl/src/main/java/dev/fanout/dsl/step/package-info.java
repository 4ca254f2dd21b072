/** Evaluates steps into rows to save and new tasks, with no server I/O. */
package dev.fanout.dsl.step;
