/** Compiled jq expressions, and the variables and functions that they can use. */
package dev.fanout.dsl.expression;
