/** Text and YAML values with placeholders. */
package dev.fanout.dsl.template;
