/** Users' tables and users' SQL. */
package dev.fanout.store.sink;
