/** The lexer and the parser of jq. */
package dev.fanout.dsl.expression.syntax;
