package dev.fanout.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fanout.api.RunSummary;
import dev.fanout.embedded.Ports;
import dev.fanout.fixture.ChildProcess;
import dev.fanout.fixture.FanoutTestExtension;
import dev.fanout.worker.Worker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Runs jobs against nginx and Gitea on the loopback interface. {@code .ci/run} installs both. */
@Tag("slow")
class RealServersIT {
    private static final Path NGINX = Path.of("/usr/sbin/nginx");
    private static final String GITEA = System.getenv("FANOUT_TEST_GITEA");
    private static final String PASSWORD = "correct-horse-7";

    @RegisterExtension
    final FanoutTestExtension fixture = new FanoutTestExtension();

    private int port;
    private String baseUrl;

    @BeforeEach
    void choosePort() throws IOException {
        port = Ports.findFreePort();
        baseUrl = "http://127.0.0.1:" + port;
    }

    private void startServer(String... command) {
        ChildProcess server = fixture.startProcess(List.of(command));
        FanoutTestExtension.waitUntilAsserted(() -> assertThatCode(
                        () -> new Socket(InetAddress.getLoopbackAddress(), port).close())
                .as(server.readStderr())
                .doesNotThrowAnyException());
    }

    private void startNginx(String directives) {
        assumeTrue(Files.isExecutable(NGINX), "nginx is not installed");
        fixture.writeFile("users", "ann:{PLAIN}" + PASSWORD + "\n");
        fixture.writeFile("item.json", "{}");
        Path config = fixture.writeFile("nginx.conf", """
                daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}
                http {
                  log_format status '$status'; access_log access.log status; limit_req_zone $server_port zone=items:1m rate=40r/s;
                  server { listen 127.0.0.1:%d; root .; location /item/ { %s try_files /item.json =404; } }
                }
                """.formatted(port, directives));
        startServer(NGINX.toString(), "-p", fixture.getDirectory().toString(), "-c", config.toString());
    }

    private RunSummary fetchItems(String settings, int count) {
        return fixture.runJob(settings
                + "\nsteps: [{each: n, range: {from: 1, to: %d}}, {each: item, get: '%s/item/${n}', fields: {id: $n}, save: {table: item, key: id}}]"
                        .formatted(count, baseUrl));
    }

    private List<String> readNginxStatuses() throws IOException {
        return Files.readAllLines(fixture.getDirectory().resolve("access.log"));
    }

    @Test
    void basicAuthIsAcceptedAndWrongPasswordAborts() throws IOException {
        startNginx("auth_basic items; auth_basic_user_file users;");
        fixture.environment.putAll(Map.of("PASSWORD", PASSWORD, "WRONG", "wrong-password"));

        assertThat(fetchItems("http: {auth: {basic: {user: ann, password: '${env.PASSWORD}'}}}", 20)
                        .succeeded())
                .isEqualTo(20);
        assertThat(fetchItems("http: {auth: {basic: {user: ann, password: '${env.WRONG}'}}}", 500)
                        .error())
                .contains("were rejected", "HTTP 401")
                .doesNotContain("wrong-password");
        assertThat(readNginxStatuses()).filteredOn("401"::equals).hasSizeBetween(1, Worker.DEFAULT_THREADS);
    }

    /** The benchmark {@code adaptive} measures the rate of a long run. */
    @Test
    void rateAdaptsToLimitReq() throws IOException {
        startNginx("limit_req zone=items burst=10 nodelay;");
        fixture.startWorker();
        fixture.startWorker();

        assertThat(fetchItems("", 1_000).succeeded()).isEqualTo(1_000);
        assertThat(readNginxStatuses()).filteredOn("503"::equals).hasSizeBetween(1, 500);
    }

    /** Gitea does not run as root. */
    private String[] buildGiteaCommand(String arguments) {
        return Stream.concat(
                        Stream.of(
                                "unshare",
                                "--user",
                                "env",
                                "PATH=" + Path.of(GITEA).getParent() + ":" + System.getenv("PATH"),
                                "HOME=" + fixture.getDirectory(),
                                "USER=nobody",
                                GITEA,
                                "--work-path",
                                fixture.getDirectory().toString()),
                        Stream.of(arguments.split(" ")))
                .toArray(String[]::new);
    }

    private void startGitea() {
        assumeTrue(GITEA != null, "FANOUT_TEST_GITEA is not set");
        fixture.writeFile("custom/conf/app.ini", """
                RUN_USER = nobody
                [server]
                HTTP_ADDR = 127.0.0.1
                HTTP_PORT = %d
                ROOT_URL = %s/
                OFFLINE_MODE = true
                DISABLE_SSH = true
                [database]
                DB_TYPE = sqlite3
                [security]
                INSTALL_LOCK = true
                PASSWORD_HASH_ALGO = pbkdf2_v1
                [service]
                REQUIRE_SIGNIN_VIEW = true
                [session]
                PROVIDER = file
                [cron.update_checker]
                ENABLED = false
                """.formatted(port, baseUrl));
        fixture.startProcess(List.of(buildGiteaCommand("migrate"))).awaitExit().assertSuccess();
        fixture.startProcess(List.of(buildGiteaCommand(
                        "admin user create --username ann --email ann@example.com --must-change-password=false --password "
                                + PASSWORD)))
                .awaitExit()
                .assertSuccess();
        startServer(buildGiteaCommand("web"));
        fixture.environment.putAll(Map.of("PASSWORD", PASSWORD, "WRONG", "wrong-password"));
    }

    @Test
    void giteaIsReadThroughItsApiAndItsLoginForm() throws IOException {
        startGitea();
        String basicAuth = "http: {auth: {basic: {user: ann, password: '${env.PASSWORD}'}}}\n";
        String loginJob = """
                http: {auth: {login: {post: %1$s/user/login, form: {user_name: ann, password: "${env.PASSWORD}"}}}}
                steps:
                  - {each: settings, get: %1$s/user/settings, as: html, expect: 'css("#username")', fields: {name: 'css("#username") | attr("value")'}, save: {table: profile, key: name}}
                """.formatted(baseUrl);

        assertThat(fixture.runJob(basicAuth
                                + "steps: [{each: n, range: {from: 1, to: 7}}, {each: org, concurrency: 1, post: %s/api/v1/orgs, json: {username: 'org-${n}'}}]"
                                        .formatted(baseUrl))
                        .succeeded())
                .isEqualTo(7);
        RunSummary pagedRun = fixture.runJob(basicAuth
                + "steps: [{each: org, get: '${page}', page: {first: '%s/api/v1/orgs?limit=2', next: $response.links.next}, rows: '.[]', save: {table: org, key: id, columns: auto}}]"
                        .formatted(baseUrl));
        assertThat(List.of(pagedRun.succeeded(), fixture.countRows("org where name like 'org-_'")))
                .containsExactly(4L, 7L);

        assertThat(fixture.runJob(loginJob).succeeded()).isOne();
        FileUtils.cleanDirectory(fixture.getDirectory().resolve("data/sessions").toFile());
        RunSummary afterExpiry = fixture.runJob(loginJob);
        assertThat(List.of(afterExpiry.succeeded(), afterExpiry.retries())).containsExactly(1L, 0L);
        assertThat(fixture.queryRows("select name from profile")).containsExactly("ann");
        assertThat(fixture.runJob(loginJob.replace("PASSWORD", "WRONG")).error())
                .contains("were rejected", "a redirect to the login page");
    }
}
