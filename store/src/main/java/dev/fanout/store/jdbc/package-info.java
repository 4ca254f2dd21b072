/** Connections, statements, error classification and schema migration. */
package dev.fanout.store.jdbc;
