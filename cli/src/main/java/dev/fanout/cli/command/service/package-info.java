/** Commands that run until they are stopped. */
package dev.fanout.cli.command.service;
