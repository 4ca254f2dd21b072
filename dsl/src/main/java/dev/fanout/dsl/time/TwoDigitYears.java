package dev.fanout.dsl.time;

import java.time.Year;
import java.time.ZoneOffset;

/** The sliding window for two-digit years: from 80 years before the current year to 19 years after it. */
public final class TwoDigitYears {
    private static final int YEARS_BACK = 80;

    private TwoDigitYears() {}

    public static int getFirstYear() {
        return Year.now(ZoneOffset.UTC).getValue() - YEARS_BACK;
    }

    static int expandYear(int twoDigits) {
        int firstYear = getFirstYear();
        return firstYear + Math.floorMod(twoDigits - firstYear, 100);
    }
}
