package dev.fanout.steps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.fanout.api.RunSummary;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.internal.concurrent.Threads;
import dev.fanout.testsupport.StubHttpServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Tests the connections of HTTP steps: pooling, proxies and TLS. */
class HttpConnectionIT {
    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    @Test
    void stalePooledConnectionConsumesNoAttempt() throws IOException {
        ServerSocket server = fixture.closeAfterTest(new ServerSocket(0, 50, InetAddress.getLoopbackAddress()));
        AtomicInteger connectionCount = new AtomicInteger();
        Threads.start("closing-server", () -> serveTwoRequestsPerConnection(server, connectionCount));

        RunSummary run = fixture.runJob("""
                attempts: 1
                steps:
                  - each: item
                    post: http://127.0.0.1:%d/${page}
                    page: {first: 1, next: "if $page < 6 then $page + 1 else null end"}
                """.formatted(server.getLocalPort()));

        assertThat(run.succeeded()).as("%s", fixture.listDeadTaskErrors(run)).isEqualTo(6);
        assertThat(connectionCount).hasValue(3);
    }

    private static void serveTwoRequestsPerConnection(ServerSocket server, AtomicInteger connectionCount) {
        while (!server.isClosed()) {
            try (Socket socket = server.accept()) {
                connectionCount.incrementAndGet();
                BufferedReader requests = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
                for (int responseCount = 0; responseCount < 2; responseCount++) {
                    var unused =
                            requests.lines().takeWhile(line -> !line.isEmpty()).toList();
                    socket.getOutputStream().write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}".getBytes(UTF_8));
                }
            } catch (IOException e) {
                return;
            }
        }
    }

    /** Sets {@code HTTPS_PROXY} to the returned socket, and excludes loopback addresses with {@code NO_PROXY}. */
    private ServerSocket configureHttpsProxy() throws IOException {
        ServerSocket tunnel = fixture.closeAfterTest(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        fixture.environment.put("HTTPS_PROXY", "127.0.0.1:" + tunnel.getLocalPort());
        fixture.environment.put("NO_PROXY", "localhost, 127.0.0.0/8");
        return tunnel;
    }

    private RunSummary fetchUrls(String... urls) {
        return fixture.runJob("""
                attempts: 1
                steps:
                  - {each: url, list: ["%s"]}
                  - {each: item, get: "${url}", %s}
                """.formatted(String.join("\", \"", urls), HttpStepIT.SAVE_SETTINGS));
    }

    @Test
    void proxyVariablesDetermineRouteOfEachRequest() throws Exception {
        StubHttpServer proxy = fixture.closeAfterTest(new StubHttpServer())
                .addRoute(
                        "/",
                        request -> request.getHeader("Proxy-Authorization") == null
                                ? StubHttpServer.Response.of(407, "")
                                        .withHeader("Proxy-Authenticate", "Basic realm=\"proxy\"")
                                : StubHttpServer.Response.ofJson("{'id': 'proxied'}"));
        fixture.environment.put("http_proxy", proxy.getUrl().replace("//", "//me:p%40ss@"));
        ServerSocket tunnel = configureHttpsProxy();
        CompletableFuture<String> tunnelRequest = CompletableFuture.supplyAsync(() -> readRequestLine(tunnel));
        fixture.httpServer.addDelayedRoute("/", 0);

        RunSummary run = fetchUrls("SITE/1", "http://far.invalid/2", "https://far.invalid/4");

        assertThat(fixture.queryRows("select id from item"))
                .as("%s", fixture.listDeadTaskErrors(run))
                .containsExactlyInAnyOrder("1", "proxied");
        assertThat(proxy.getRequestTargets()).containsOnly("http://far.invalid/2");
        assertThat(tunnelRequest.get()).startsWith("CONNECT far.invalid:443");
    }

    @Test
    void untrustedCertificateIsRejected() throws Exception {
        StubHttpServer tlsServer = fixture.closeAfterTest(new StubHttpServer(createSelfSignedServer()))
                .addDelayedRoute("/", 0);
        // The request reaches the certificate check only if NO_PROXY also applies to HTTPS.
        configureHttpsProxy();

        RunSummary run = fetchUrls("https://127.0.0.1:" + tlsServer.getPort() + "/3");

        assertThat(fixture.listDeadTaskErrors(run).get(0)).contains("certificate was rejected");
        assertThat(tlsServer.getRequests()).isEmpty();
        assertThat(fixture.queryRows("select id from item")).isEmpty();
    }

    private static String readRequestLine(ServerSocket server) {
        try (Socket socket = server.accept()) {
            return new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private HttpsServer createSelfSignedServer() throws IOException, GeneralSecurityException {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        fixture.startProcess(List.of(
                        keytool,
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=localhost",
                        "-keystore",
                        "site.p12",
                        "-storepass",
                        "password"))
                .awaitExit()
                .assertSuccess();
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(
                KeyStore.getInstance(fixture.getDirectory().resolve("site.p12").toFile(), "password".toCharArray()),
                "password".toCharArray());
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        HttpsServer server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        return server;
    }
}
