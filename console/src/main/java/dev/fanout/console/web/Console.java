package dev.fanout.console.web;

import dev.fanout.api.UnreachableException;
import dev.fanout.internal.error.ErrorCategory;
import dev.fanout.producer.internal.admin.AdminService;
import dev.fanout.producer.internal.admin.ReportService;
import dev.fanout.producer.internal.lag.LagCalculator;
import dev.fanout.store.jdbc.NotFoundException;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.HttpResponseException;
import io.javalin.http.UnauthorizedResponse;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The web console and its API: authentication, routing and the mapping of exceptions to responses. */
public final class Console {
    private static final Logger log = LoggerFactory.getLogger(Console.class);

    private static final Set<String> PUBLIC_PATHS = Set.of("/healthz", "/metrics", "/console.js");
    private static final Map<String, String> SECURITY_HEADERS = Map.of(
            "Content-Security-Policy",
                    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
            "X-Content-Type-Options", "nosniff",
            "Referrer-Policy", "no-referrer",
            "Cache-Control", "no-store");

    /** The JSON body of an API error response. */
    record ErrorResponse(String error) {}

    private final TokenAuthenticator authenticator;
    private final TemplateRenderer renderer;
    private volatile @Nullable ConsoleContext context;

    public Console(TokenAuthenticator authenticator) {
        this.authenticator = authenticator;
        this.renderer = new TemplateRenderer();
    }

    /** Until this is called, requests that need the database or Kafka get status 503. */
    public void initializeContext(AdminService adminService, ReportService reportService, LagCalculator lagCalculator) {
        context = new ConsoleContext(adminService, reportService, new JobLagCache(lagCalculator));
    }

    private ConsoleContext requireContext() {
        ConsoleContext currentContext = context;
        if (currentContext == null) {
            throw new UnreachableException("Fanout is starting, or waiting for its servers", null);
        }
        return currentContext;
    }

    public void registerRoutes(RoutesConfig routes) {
        routes.before(this::authenticateRequest);

        routes.get(
                "/console.js", request -> request.contentType("text/javascript").result(TemplateRenderer.SCRIPT));
        new PageController(this::requireContext, renderer).registerRoutes(routes);
        new ActionController(this::requireContext).registerRoutes(routes);
        new ReplayFormController(this::requireContext, renderer).registerRoutes(routes);
        new RunFormController(this::requireContext, renderer).registerRoutes(routes);
        new TaskController(this::requireContext, renderer).registerRoutes(routes);
        new ApiController(this::requireContext).registerRoutes(routes);
        routes.exception(
                HttpResponseException.class,
                (failure, request) -> sendError(request, failure.getStatus(), String.valueOf(failure.getMessage())));
        routes.exception(Exception.class, this::handleException);
    }

    /**
     * A browser's own navigation has no token. It gets the sign-in page, whose script requests the page again with the
     * stored token.
     */
    private void authenticateRequest(Context request) {
        SECURITY_HEADERS.forEach(request::header);
        if (PUBLIC_PATHS.contains(request.path()) || authenticator.isAuthorized(request)) {
            return;
        }
        if (isApiRequest(request)) {
            throw new UnauthorizedResponse("send the console's token, as Authorization: Bearer TOKEN");
        }
        throw new UnauthorizedResponse(
                TokenAuthenticator.hasBrowserToken(request)
                        ? "That is not this console's token. One that Fanout generates changes at each start."
                        : "");
    }

    private void handleException(Exception failure, Context request) {
        String message = String.valueOf(failure.getMessage());
        switch (ErrorCategory.classify(failure)) {
            case REJECTION -> sendError(request, failure instanceof NotFoundException ? 404 : 400, message);
            case OUTAGE, CONTENTION -> sendError(request, 503, message);
            case CANCELLATION, UNEXPECTED -> {
                log.error("The console failed to handle a request for {}", request.path(), failure);
                sendError(request, 500, "Fanout failed unexpectedly; its log has the cause");
            }
        }
    }

    private void sendError(Context request, int status, String message) {
        request.status(status);

        if (isApiRequest(request)) {
            ApiController.sendJson(request, new ErrorResponse(message));
        } else if (status == 401) {

            renderer.render(request, "signIn", message);
        } else {
            renderer.render(request, "error", new ViewModels.ErrorView(status, message));
        }
    }

    private static boolean isApiRequest(Context request) {
        return request.path().startsWith("/api/");
    }
}
