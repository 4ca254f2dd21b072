package dev.fanout.worker.internal.http;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.charset.CodingErrorAction;
import java.util.Objects;
import org.apache.hc.client5.http.DnsResolver;
import org.apache.hc.client5.http.classic.ExecChainHandler;
import org.apache.hc.client5.http.config.ConnectionConfig;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.ChainElement;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClientBuilder;
import org.apache.hc.client5.http.impl.io.ManagedHttpClientConnectionFactory;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.impl.routing.DefaultRoutePlanner;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.config.CharCodingConfig;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.hc.core5.util.TimeValue;
import org.apache.hc.core5.util.Timeout;
import org.jspecify.annotations.Nullable;

/** Configures Apache HttpClient as a plain transport: Fanout implements redirects, retries and timeouts itself. */
final class HttpClientFactory {
    private static final String USER_AGENT = "Fanout/"
            + Objects.requireNonNullElse(HttpClientFactory.class.getPackage().getImplementationVersion(), "dev");

    private HttpClientFactory() {}

    /** {@code beforeSending} runs when the connection is ready. */
    static CloseableHttpClient create(
            int threadCount,
            ProxySettings proxies,
            PrivateAddressFilter.Resolver resolver,
            ExecChainHandler beforeSending) {
        return HttpClientBuilder.create()
                .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                        .setConnectionFactory(ManagedHttpClientConnectionFactory.builder()
                                .http1Config(Http1Config.custom()
                                        .setMaxLineLength(65_536)
                                        .setMaxHeaderCount(200)
                                        .build())
                                .charCodingConfig(CharCodingConfig.custom()
                                        .setCharset(new HeaderCharset())
                                        .setMalformedInputAction(CodingErrorAction.REPLACE)
                                        .setUnmappableInputAction(CodingErrorAction.REPLACE)
                                        .build())
                                .build())
                        .setDnsResolver(toDnsResolver(resolver))
                        .setMaxConnPerRoute(threadCount)
                        .setMaxConnTotal(Math.max(100, 4 * threadCount))
                        .setDefaultConnectionConfig(ConnectionConfig.custom()
                                .setConnectTimeout(Timeout.ofSeconds(30))
                                .setSocketTimeout(Timeout.DISABLED)
                                .setValidateAfterInactivity(TimeValue.ofSeconds(1))
                                .build())
                        .build())
                .setRoutePlanner(new DefaultRoutePlanner(null) {
                    @Override
                    protected @Nullable HttpHost determineProxy(HttpHost target, HttpContext context) {
                        return proxies.findProxy(target);
                    }
                })
                .setDefaultCredentialsProvider((scope, context) -> proxies.findCredentials(scope))
                .setDefaultRequestConfig(
                        RequestConfig.custom().setProtocolUpgradeEnabled(false).build())
                .addExecInterceptorBefore(ChainElement.MAIN_TRANSPORT.name(), "rate-limiter", beforeSending)
                .setUserAgent(USER_AGENT)
                .evictIdleConnections(TimeValue.ofSeconds(30))
                .disableAutomaticRetries()
                .disableRedirectHandling()
                .disableCookieManagement()
                .disableContentCompression()
                .disableConnectionState()
                .build();
    }

    private static DnsResolver toDnsResolver(PrivateAddressFilter.Resolver resolver) {
        return new DnsResolver() {
            @Override
            public InetAddress[] resolve(String host) throws UnknownHostException {
                return resolver.resolve(host);
            }

            @Override
            public String resolveCanonicalHostname(String host) {
                return host;
            }
        };
    }
}
