package dev.fanout.console.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import io.javalin.http.Context;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.commons.io.IOUtils;

/** Renders view models as HTML, using precompiled templates that escape all output. */
final class TemplateRenderer {
    static final String STYLESHEET = readResource("console.css");
    static final String SCRIPT = readResource("console.js");

    private final TemplateEngine engine = TemplateEngine.createPrecompiled(ContentType.Html);

    void render(Context request, String template, Object view) {
        StringOutput html = new StringOutput();
        ViewModels.PageContext pageContext = new ViewModels.PageContext(request.path());
        engine.render(template + ".jte", Map.of("pageContext", pageContext, "view", view), html);
        request.contentType("text/html; charset=utf-8").result(html.toString().getBytes(UTF_8));
    }

    private static String readResource(String name) {
        try {
            return IOUtils.toString(requireNonNull(TemplateRenderer.class.getResource(name)), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
