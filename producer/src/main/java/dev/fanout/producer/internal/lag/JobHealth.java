package dev.fanout.producer.internal.lag;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** The health status of a job. */
public enum JobHealth {
    IDLE,
    DRAINING,
    FALLING_BEHIND,
    STALLED,
    PAUSED,
    NO_WORKERS;

    @JsonValue
    public String getLabel() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
