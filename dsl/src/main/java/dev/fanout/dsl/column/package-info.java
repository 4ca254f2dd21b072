/** Converts values to PostgreSQL's column types. */
package dev.fanout.dsl.column;
