/** The jq functions that are implemented in Java. */
package dev.fanout.dsl.expression.function;
