package dev.fanout.dsl.column;

/** A value does not fit a type. The message says why and what to write instead; the caller adds where and which value. */
public final class ConversionException extends Exception {
    ConversionException(String reason) {
        super(reason, null, false, false);
    }
}
