package dev.fanout.bench.workload;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;

/** Renders median durations as SVG: a panel per workload, with a bar per system and a line at the lower bound. */
final class ResultChart {
    private static final int COLUMNS = 2;
    private static final int PANEL_WIDTH = 440;
    private static final int PANEL_HEIGHT = 180;
    private static final int LABEL_WIDTH = 140;
    private static final int MAX_BAR_WIDTH = 230;
    private static final int ROW_HEIGHT = 22;

    private ResultChart() {}

    static String renderSvg(Map<Workload, Map<SystemUnderTest.Name, Double>> seconds) {
        StringBuilder panels = new StringBuilder();
        int panelCount = 0;
        for (Map.Entry<Workload, Map<SystemUnderTest.Name, Double>> workload : seconds.entrySet()) {
            panels.append(format(
                    "<g transform='translate(%d %d)'>\n%s</g>\n",
                    panelCount % COLUMNS * PANEL_WIDTH,
                    panelCount / COLUMNS * PANEL_HEIGHT,
                    renderPanel(workload.getKey(), workload.getValue())));
            panelCount++;
        }
        return format("""
                <svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>
                <rect width='100%%' height='100%%' fill='white'/>
                %s</svg>
                """, COLUMNS * PANEL_WIDTH, (panelCount + COLUMNS - 1) / COLUMNS * PANEL_HEIGHT, panels);
    }

    private static String renderPanel(Workload workload, Map<SystemUnderTest.Name, Double> seconds) {
        double scale = MAX_BAR_WIDTH / Collections.max(seconds.values());
        StringBuilder panel = new StringBuilder(
                format("<text x='%d' y='26' font-weight='bold'>%s</text>\n", LABEL_WIDTH, workload.name()));
        int top = 36;
        for (Map.Entry<SystemUnderTest.Name, Double> system : seconds.entrySet()) {
            panel.append(renderBar(system.getKey(), system.getValue(), scale, top));
            top += ROW_HEIGHT;
        }
        if (workload.computeLowerBoundSeconds() > 0) {
            panel.append(format(
                    "<path d='M%.1f 32V%d' stroke='black' stroke-dasharray='3 2'/>\n",
                    LABEL_WIDTH + scale * workload.computeLowerBoundSeconds(), top));
        }
        return panel.toString();
    }

    private static String renderBar(SystemUnderTest.Name system, double seconds, double scale, int top) {
        return format(
                """
                <g transform='translate(%d %d)'><text x='-8' y='13' text-anchor='end'>%s</text>
                <rect width='%.1f' height='17' fill='%s'/><text x='%.1f' y='13'>%.1f s</text></g>
                """,
                LABEL_WIDTH,
                top,
                system,
                scale * seconds,
                system == SystemUnderTest.Name.FANOUT ? "#2f6fde" : "#b8bfc9",
                scale * seconds + 7,
                seconds);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
