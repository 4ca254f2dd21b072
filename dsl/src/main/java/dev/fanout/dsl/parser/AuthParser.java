package dev.fanout.dsl.parser;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.fanout.dsl.model.HttpAuth;
import dev.fanout.dsl.model.StepSource;
import dev.fanout.dsl.template.ValueTemplate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Parses {@code http.auth}. Its values are shared by all runs, so they can use secrets but no variable. */
final class AuthParser {
    static final List<String> KEYS = List.of("basic", "oauth2", "login");
    static final List<String> BASIC_KEYS = List.of("user", "password");
    static final List<String> OAUTH2_KEYS =
            List.of("token_url", "client_id", "client_secret", "scope", "refresh_token", "form");
    static final List<String> LOGIN_KEYS = List.of("post", "form", "json", "headers", "token", "as", "expect");

    private final Set<String> secrets;
    private final SymbolTable symbols;

    AuthParser(Set<String> secrets) {
        this.secrets = secrets;
        this.symbols = new SymbolTable().withSecrets(secrets);
    }

    HttpAuth parse(YamlValue value) {
        YamlMap auth = value.asMap(KEYS);
        if (auth.members().size() != 1) {
            throw value.createError("auth needs exactly one of " + String.join(", ", KEYS));
        }
        if (auth.find("basic").isPresent()) {
            YamlMap basic = auth.require("basic").asMap(BASIC_KEYS);
            return new HttpAuth.Basic(
                    symbols.compileTemplate(basic.require("user")), symbols.compileTemplate(basic.require("password")));
        }
        return auth.find("oauth2").isPresent()
                ? parseOAuth2(auth.require("oauth2").asMap(OAUTH2_KEYS))
                : parseLogin(auth.require("login").asMap(LOGIN_KEYS));
    }

    private HttpAuth parseOAuth2(YamlMap oauth2) {
        boolean hasRefreshToken = oauth2.find("refresh_token").isPresent();
        Map<String, ValueTemplate> form = new LinkedHashMap<>();
        form.put(
                "grant_type",
                new ValueTemplate.Constant(TextNode.valueOf(hasRefreshToken ? "refresh_token" : "client_credentials")));
        for (String key : List.of("refresh_token", "scope")) {
            oauth2.find(key).ifPresent(field -> form.put(key, new ValueTemplate.Text(symbols.compileTemplate(field))));
        }
        form.putAll(SourceParser.parseParameters(oauth2, "form", symbols).members());
        StepSource.Request request =
                parseRequest(new YamlMap(oauth2.self(), Map.of("post", oauth2.require("token_url"))));
        ValueTemplate.Members headers = new ValueTemplate.Members(
                Map.of("Accept", new ValueTemplate.Constant(TextNode.valueOf("application/json"))));
        return new HttpAuth.OAuth2(
                request.withHeadersAndForm(headers, new ValueTemplate.Members(form)),
                symbols.compileTemplate(oauth2.require("client_id")),
                (hasRefreshToken ? oauth2.find("client_secret") : Optional.of(oauth2.require("client_secret")))
                        .map(symbols::compileTemplate)
                        .orElse(null));
    }

    private HttpAuth parseLogin(YamlMap login) {
        login.require("post");
        return new HttpAuth.Login(
                parseRequest(login),
                login.find("token")
                        .map(new SymbolTable().withName("response")::compileExpression)
                        .orElse(null));
    }

    private StepSource.Request parseRequest(YamlMap request) {
        return (StepSource.Request) new SourceParser(request, new SymbolTable(), secrets).parse();
    }
}
