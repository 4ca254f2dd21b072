package dev.fanout.dsl.time;

import java.time.DateTimeException;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Resolves abbreviations such as CET and CST to offsets. An ambiguous one is never guessed. */
public final class ZoneAbbreviations {
    /** Each abbreviation with the offsets that it can mean. An offset after | counts only if the job's zone uses it. */
    private static final Map<String, String> OFFSETS = Stream.of("""
            Z=+00 UT=+00 UTC=+00 GMT=+00 WET=+00 WEST=+01 CET=+01 CEST=+02 MET=+01 MEST=+02 MEZ=+01 MESZ=+02 EET=+02 EEST=+03
            MSK=+03 WAT=+01 CAT=+02 SAST=+02 EAT=+03 IDT=+03 PKT=+05 NPT=+05:45 ICT=+07 WIB=+07 WITA=+08 WIT=+09 HKT=+08
            SGT=+08 MYT=+08 PHT=+08 JST=+09 KST=+09 AWST=+08 ACST=+09:30 ACDT=+10:30 AEST=+10 AEDT=+11 NZST=+12 NZDT=+13
            NST=-03:30 NDT=-02:30 ADT=-03 BRT=-03 ART=-03 EST=-05 EDT=-04 CDT=-05|-04 MST=-07 MDT=-06 PST=-08|+08 PDT=-07
            AKST=-09 AKDT=-08 HST=-10 HDT=-09
            CST=|-06|-05|+08 IST=|+05:30|+01|+02 BST=|+01|+06|+11 AST=|-04|+03 SST=|-11|+08 GST=|+04|-02 AMT=|-04|+04
            """.strip().split("\\s+"))
            .collect(Collectors.toMap(
                    entry -> entry.substring(0, entry.indexOf('=')), entry -> entry.substring(entry.indexOf('=') + 1)));

    private ZoneAbbreviations() {}

    /**
     * Returns the offset of {@code abbreviation}, or nothing if it is not a known one.
     *
     * @throws DateTimeException if it is ambiguous and {@code jobZone} does not use it
     */
    public static Optional<ZoneOffset> resolve(String abbreviation, ZoneId jobZone) {
        String name = abbreviation.toUpperCase(Locale.ROOT);
        String offsets = OFFSETS.get(name);
        if (offsets == null) {
            return Optional.empty();
        }
        if (!offsets.contains("|")) {
            return Optional.of(ZoneOffset.of(offsets));
        }
        TimeZone zone = TimeZone.getTimeZone(jobZone);
        for (boolean isDaylight : new boolean[] {false, true}) {
            int millis = zone.getRawOffset() + (isDaylight ? zone.getDSTSavings() : 0);
            ZoneOffset offset = ZoneOffset.ofTotalSeconds(millis / 1_000);
            if (zone.getDisplayName(isDaylight, TimeZone.SHORT, Locale.US).equals(name)
                    && offsets.contains(offset.getId().replace(":00", ""))) {
                return Optional.of(offset);
            }
        }
        if (offsets.startsWith("|")) {
            throw new DateTimeException(
                    "%s is ambiguous (UTC%s), and the job's zone, %s, does not use it; set zone: to one that does, or replace it with its offset"
                            .formatted(name, offsets.substring(1).replace("|", " or UTC"), jobZone));
        }
        return Optional.of(ZoneOffset.of(offsets.substring(0, offsets.indexOf('|'))));
    }
}
