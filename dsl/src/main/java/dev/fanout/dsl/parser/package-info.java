/** Parses and validates job files. */
package dev.fanout.dsl.parser;
