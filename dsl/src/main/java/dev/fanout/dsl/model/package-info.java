/** The immutable definition of a job and its steps. */
package dev.fanout.dsl.model;
