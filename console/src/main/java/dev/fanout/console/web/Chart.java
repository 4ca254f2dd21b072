package dev.fanout.console.web;

import dev.fanout.store.report.ProgressSampleRepository;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Lag and rate over time, as SVG paths in a 100 by 100 view box. Each has its own scale, starting at zero. */
public final class Chart {
    static final int MAX_POINTS = 90;

    /** Samples are taken only while a run is active, so a gap above this multiple of the median is idle time. */
    private static final int IDLE_GAP_FACTOR = 4;

    private final List<ProgressSampleRepository.Point> points;

    Chart(List<ProgressSampleRepository.Point> points) {
        this.points = points;
    }

    public boolean isEmpty() {
        return points.size() < 2;
    }

    public Instant getStartTime() {
        return points.get(0).at();
    }

    public Instant getEndTime() {
        return points.get(points.size() - 1).at();
    }

    public long getPeakLag() {
        return (long) findPeak(point -> (double) point.lag());
    }

    public double getPeakRate() {
        return findPeak(ProgressSampleRepository.Point::rate);
    }

    public String buildLagPath() {
        return buildPath(point -> (double) point.lag());
    }

    public String buildRatePath() {
        return buildPath(ProgressSampleRepository.Point::rate);
    }

    private double findPeak(ToDoubleFunction<ProgressSampleRepository.Point> valueFunction) {
        return points.stream().mapToDouble(valueFunction).max().orElse(0);
    }

    private String buildPath(ToDoubleFunction<ProgressSampleRepository.Point> valueFunction) {
        double peak = Math.max(findPeak(valueFunction), Double.MIN_NORMAL);
        StringJoiner path = new StringJoiner(" L", "M", "");
        Duration idleGap = computeMedianGap().multipliedBy(IDLE_GAP_FACTOR);
        Instant previousTime = getStartTime();
        for (ProgressSampleRepository.Point point : points) {
            if (Duration.between(previousTime, point.at()).compareTo(idleGap) > 0) {
                path.add(formatCoordinates(previousTime, 0)).add(formatCoordinates(point.at(), 0));
            }
            path.add(formatCoordinates(point.at(), valueFunction.applyAsDouble(point) / peak));
            previousTime = point.at();
        }
        return path.toString();
    }

    private Duration computeMedianGap() {
        return IntStream.range(1, points.size())
                .mapToObj(i ->
                        Duration.between(points.get(i - 1).at(), points.get(i).at()))
                .sorted()
                .toList()
                .get((points.size() - 2) / 2);
    }

    private String formatCoordinates(Instant time, double relativeY) {
        double relativeX = (double) Duration.between(getStartTime(), time).toMillis()
                / (double) Duration.between(getStartTime(), getEndTime()).toMillis();
        return String.format(Locale.ROOT, "%.2f,%.2f", 100 * relativeX, 100 - 94 * relativeY);
    }
}
