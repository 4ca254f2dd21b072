/** The auto-configuration. Its properties are API, and its classes are not. */
package dev.fanout.spring.autoconfigure;
