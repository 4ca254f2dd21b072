package dev.fanout.worker.internal.ratelimit;

/**
 * Finds the rate that a host accepts: it cuts the rate multiplicatively when requests are rejected, and raises it
 * additively otherwise. It decides once for each window of responses, and does no I/O.
 *
 * @param perSecond the limit for the cluster; 0 for none
 * @param increment what one second adds to the limit; 0 while it ramps up
 * @param cutCount the cuts since the rate was last accepted for several windows
 * @param quietWindowCount the windows since the last cut
 * @param ignoresOverloadUntilMillis until when 503 responses are known not to depend on the rate
 */
record AdaptiveRate(
        double perSecond,
        double increment,
        Window window,
        int cutCount,
        int quietWindowCount,
        long ignoresOverloadUntilMillis) {
    static final AdaptiveRate UNLIMITED = new AdaptiveRate(0, 0, new Window(0, 0, 0, 0), 0, 0, 0);

    private static final double MIN_PER_SECOND = 1.0 / 60;
    private static final double RAMP_START_PER_SECOND = 5;
    private static final double RAMP_FACTOR = 1.4;
    private static final double RAMP_CUT_FACTOR = 0.68;
    private static final double CUT_FACTOR = 0.87;
    private static final double MIN_CUT_FACTOR = 0.2;
    private static final double MIN_CERTAIN_CUT_FACTOR = 0.3;
    private static final double INCREMENT_RATIO = 0.006;

    /** A deeper cut is regained in {@link #FAST_GROWTH_WINDOW_COUNT} windows, which {@link #INCREMENT_RATIO} would not do. */
    private static final double MIN_SHALLOW_CUT_FACTOR = 0.55;

    /** After this many windows the rate is past that of the last cut, so the host's limit has probably risen. */
    private static final int FAST_GROWTH_WINDOW_COUNT = 25;

    private static final int FAST_GROWTH_FACTOR = 5;

    /** After this many windows the last cut says nothing about the limit, so the rate ramps up. */
    private static final int RAMP_WINDOW_COUNT = 45;

    /** Sites return some 503 responses at any rate, so a smaller share is not a reason to slow down. */
    private static final double MIN_REJECTED_SHARE = 0.15;

    private static final int MIN_REJECTION_WEIGHT = 5;
    private static final int MIN_WINDOW_SIZE = 33;
    private static final long MAX_UNLIMITED_WINDOW_MILLIS = 20_000;
    private static final int MAX_FUTILE_CUTS = 6;
    private static final long FUTILE_CUT_PAUSE_MILLIS = 600_000;

    /** Workers report and load a state twice a second, so for this long their reports can be of the previous rate. */
    private static final long PROPAGATION_MILLIS = 1_000;

    /** The responses since {@code startMillis}. */
    record Window(long startMillis, int successCount, int throttledCount, int overloadedCount) {
        int countRejections() {
            return throttledCount + overloadedCount;
        }

        int countResponses() {
            return successCount + countRejections();
        }

        /** A 429 always refers to the rate, so it weighs more than a 503. */
        int weighRejections() {
            return 3 * throttledCount + overloadedCount;
        }
    }

    static AdaptiveRate startRamp(long nowMillis) {
        return new AdaptiveRate(RAMP_START_PER_SECOND, 0, new Window(nowMillis, 0, 0, 0), 0, 0, 0);
    }

    boolean hasLimit() {
        return perSecond > 0;
    }

    boolean hasRamp() {
        return hasLimit() && increment == 0;
    }

    AdaptiveRate recordAttempts(AttemptCounts counts, long nowMillis) {
        int overloadedCount = nowMillis < ignoresOverloadUntilMillis ? 0 : counts.overloadedCount();
        boolean isMeasuring = hasLimit()
                || (window.countRejections() > 0 && nowMillis - window.startMillis() < MAX_UNLIMITED_WINDOW_MILLIS);
        if (nowMillis < window.startMillis() || (!isMeasuring && counts.throttledCount() + overloadedCount == 0)) {
            return this;
        }
        Window current = isMeasuring ? window : new Window(nowMillis - PROPAGATION_MILLIS / 2, 0, 0, 0);
        Window extended = new Window(
                current.startMillis(),
                current.successCount() + counts.successCount(),
                current.throttledCount() + counts.throttledCount(),
                current.overloadedCount() + overloadedCount);
        double seconds = (double) (nowMillis - extended.startMillis()) / 1_000;
        boolean isRejecting = extended.weighRejections() >= MIN_REJECTED_SHARE * extended.countResponses()
                && extended.countRejections() > 0;
        if (isRejecting
                && extended.weighRejections() >= (hasLimit() ? 1 : 2) * MIN_REJECTION_WEIGHT
                && (hasLimit() || seconds >= 1)) {
            return cutRate(extended, seconds, nowMillis);
        }
        boolean isComplete = hasRamp()
                || extended.countResponses() >= MIN_WINDOW_SIZE
                || (seconds >= 10 && extended.countRejections() == 0);
        // At a low rate, one rejection would otherwise keep its window open for many minutes.
        boolean isStale = seconds >= 60 && extended.countRejections() == 1 && extended.successCount() > 0;
        if (isStale || (!isRejecting && seconds >= 1 && isComplete)) {
            return raiseRate(extended.countResponses() / seconds, seconds, nowMillis);
        }
        return new AdaptiveRate(perSecond, increment, extended, cutCount, quietWindowCount, ignoresOverloadUntilMillis);
    }

    private AdaptiveRate cutRate(Window closed, double seconds, long nowMillis) {
        if (cutCount >= MAX_FUTILE_CUTS && closed.throttledCount() == 0) {
            return new AdaptiveRate(0, 0, UNLIMITED.window, 0, 0, nowMillis + FUTILE_CUT_PAUSE_MILLIS);
        }
        double acceptedShare = (double) closed.successCount() / closed.countResponses();
        double factor = hasRamp() ? RAMP_CUT_FACTOR : CUT_FACTOR;
        // A host without a burst allowance rejects every other request at the smallest excess, so only a second cut
        // trusts such a share.
        if (acceptedShare > 0.7 || (cutCount > 0 && quietWindowCount == 0)) {
            factor = Math.max(MIN_CUT_FACTOR, Math.min(factor, CUT_FACTOR * acceptedShare));
        }
        double rate = Math.max(
                MIN_PER_SECOND,
                hasLimit() ? perSecond * factor : CUT_FACTOR * Math.max(1, closed.successCount()) / seconds);
        // A first estimate or a deep cut can be far below the host's limit, so the rate then ramps up to find it.
        boolean isUncertain = !hasLimit() || factor < MIN_CERTAIN_CUT_FACTOR;
        return new AdaptiveRate(
                rate,
                isUncertain
                        ? 0
                        : rate
                                * (factor < MIN_SHALLOW_CUT_FACTOR
                                        ? (1 / factor - 1) / FAST_GROWTH_WINDOW_COUNT
                                        : INCREMENT_RATIO),
                new Window(nowMillis + PROPAGATION_MILLIS, 0, 0, 0),
                cutCount + 1,
                0,
                ignoresOverloadUntilMillis);
    }

    /** The limit is removed when the traffic stays far below it. */
    private AdaptiveRate raiseRate(double observedPerSecond, double seconds, long nowMillis) {
        boolean growsFast = quietWindowCount >= FAST_GROWTH_WINDOW_COUNT;
        if (!hasLimit() || ((hasRamp() || growsFast) && perSecond > 3 * observedPerSecond)) {
            return new AdaptiveRate(0, 0, UNLIMITED.window, 0, 0, ignoresOverloadUntilMillis);
        }
        double rate = hasRamp()
                ? perSecond * RAMP_FACTOR
                : perSecond + increment * Math.min(seconds, 2) * (growsFast ? FAST_GROWTH_FACTOR : 1);
        return new AdaptiveRate(
                rate,
                quietWindowCount >= RAMP_WINDOW_COUNT ? 0 : increment,
                new Window(nowMillis, 0, 0, 0),
                quietWindowCount >= 4 ? 0 : cutCount,
                quietWindowCount + 1,
                ignoresOverloadUntilMillis);
    }
}
