package dev.fanout.bench.workload;

import dev.fanout.embedded.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The HTTP server of the {@code fetch} workload: small JSON pages on loopback. Requires {@code nginx} on the PATH. */
public final class Nginx implements AutoCloseable {
    public static final int LIMITED_PER_SECOND = 50;

    private final int port = Ports.findFreePort();
    private final Process process;

    public Nginx(BenchmarkEnvironment environment) throws IOException {
        Path configFile = Files.writeString(
                environment.getDirectory().resolve("nginx.conf"), """
                daemon off;
                master_process off;
                pid nginx.pid;
                error_log stderr crit;
                events {}
                http {
                  access_log off;
                  log_format status '$status';
                  limit_req_zone $server_port zone=limited:1m rate=%dr/s;
                  keepalive_requests 1000000;
                  default_type application/json;
                  server {
                    listen 127.0.0.1:%d;
                    location ~ ^/limited/strict/ { limit_req zone=limited; access_log limited.log status; try_files $uri @stop; }
                    location ~ ^/limited/burst/ { limit_req zone=limited burst=20 nodelay; access_log limited.log status; try_files $uri @stop; }
                    location @stop { access_log limited.log status; return 200 '{"id":1}'; }
                    location ~ ^/stops/(\\d+)$ { return 200 '{"id":$1,"name":"Stop $1","location":[36.07,120.38]}'; }
                  }
                }
                """.formatted(LIMITED_PER_SECOND, port));
        process = environment.startProcess(environment.buildCommand(
                List.of("nginx", "-p", environment.getDirectory().toString(), "-c", configFile.toString())));
    }

    /** Returns the URL prefix to which a page number is appended. */
    public String getBaseUrl() {
        return "http://127.0.0.1:" + port + "/stops/";
    }

    /**
     * Returns the URL prefix of pages behind {@code limit_req}, whose statuses are logged to {@code limited.log}.
     * {@code mode} is strict or burst.
     */
    public String getLimitedUrl(String mode) {
        return "http://127.0.0.1:" + port + "/limited/" + mode + "/";
    }

    @Override
    public void close() {
        BenchmarkEnvironment.stopProcesses(List.of(process));
    }
}
