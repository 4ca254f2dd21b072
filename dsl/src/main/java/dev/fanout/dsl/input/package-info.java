/** A task's input, and its stored form. */
package dev.fanout.dsl.input;
