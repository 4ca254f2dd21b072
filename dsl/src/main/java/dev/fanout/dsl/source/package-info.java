/** The rows of inline steps: lists, ranges, files and statements. */
package dev.fanout.dsl.source;
