/** HTML and XML elements as values of expressions. */
package dev.fanout.dsl.markup;
