package dev.fanout.console.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fanout.api.BadInputException;
import io.javalin.http.Context;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Authenticates console requests by a header. It uses no cookie, because a browser sends a host's cookies to all of its
 * ports. Another site cannot set the header, so no request can be forged.
 */
public final class TokenAuthenticator {
    /** The console's script sends this header, which leaves Authorization to a reverse proxy. */
    private static final String TOKEN_HEADER = "X-Fanout-Token";

    private static final Pattern TOKEN_PATTERN = Pattern.compile("[\\w.~+/=-]{16,512}");

    private final String token;

    public TokenAuthenticator(String token) {
        if (!TOKEN_PATTERN.matcher(token).matches()) {
            throw new BadInputException(
                    "the console's token must be 16 to 512 letters, digits or any of . ~ + / = _ -; make one with: openssl rand -hex 24");
        }
        this.token = token;
    }

    public static String generateToken() {
        byte[] secret = new byte[18];
        new SecureRandom().nextBytes(secret);
        return HexFormat.of().formatHex(secret);
    }

    boolean isAuthorized(Context request) {
        return equalsInConstantTime("Bearer " + token, request.header("Authorization"))
                || equalsInConstantTime(token, request.header(TOKEN_HEADER));
    }

    static boolean hasBrowserToken(Context request) {
        return request.header(TOKEN_HEADER) != null;
    }

    private static boolean equalsInConstantTime(String expected, @Nullable String provided) {
        return provided != null && MessageDigest.isEqual(expected.getBytes(UTF_8), provided.getBytes(UTF_8));
    }
}
