package dev.fanout.console.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.fanout.fixture.FanoutTestExtension;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;

/** Headless Chromium, found on the PATH with its driver, so that Selenium downloads neither. */
final class Browser implements AutoCloseable {
    private static final Path SCREENSHOT_DIRECTORY = Path.of("target", "screenshots");

    final ChromeDriver driver;

    Browser() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(findExecutable("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--hide-scrollbars",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost");
        if ("root".equals(System.getProperty("user.name"))) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(findExecutable("chromedriver"))
                        .build(),
                options);
        resizeViewport(1_200, 800);
    }

    private static File findExecutable(String executableName) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .map(directory -> new File(directory, executableName))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(executableName + " is not on the PATH"));
    }

    /** Retries {@code action}, because a page refresh can make an element stale before it is used. */
    private static void retryUntilSuccess(Runnable action) {
        FanoutTestExtension.waitUntilAsserted(() -> assertThatCode(action::run).doesNotThrowAnyException());
    }

    private void awaitPageLoaded() {
        retryUntilSuccess(() -> assertThat(driver.executeScript("return document.documentElement.ariaBusy"))
                .isNull());
    }

    Browser openPage(String url) {
        driver.get(url);
        awaitPageLoaded();
        return this;
    }

    Browser clickElement(String label) {
        awaitPageLoaded();
        retryUntilSuccess(() -> driver.findElement(
                        By.xpath("//*[self::a or self::button][starts-with(normalize-space(), '" + label + "')]"))
                .click());
        return this;
    }

    Browser fillField(String field, String text) {
        awaitPageLoaded();
        driver.findElement(By.name(field)).clear();
        driver.findElement(By.name(field)).sendKeys(text);
        return this;
    }

    /** Waits, without reloading, until the page text contains all of {@code expectedTexts}. */
    Browser awaitText(String... expectedTexts) {
        retryUntilSuccess(() -> assertThat(getPageText()).contains(expectedTexts));
        return this;
    }

    String getPageText() {
        awaitPageLoaded();
        return String.valueOf(driver.executeScript("return document.body.innerText"));
    }

    long countElements(String selector) {
        awaitPageLoaded();
        return driver.findElements(By.cssSelector(selector)).size();
    }

    /**
     * Saves desktop screenshots in the light and dark color schemes and one at phone width, and asserts that none
     * overflows horizontally.
     */
    void saveScreenshots(String name) throws IOException {
        Files.createDirectories(SCREENSHOT_DIRECTORY);
        for (String variant : List.of("phone", "dark", "light")) {
            int width = variant.equals("phone") ? 380 : 1_200;
            driver.executeCdpCommand(
                    "Emulation.setEmulatedMedia",
                    Map.of(
                            "features",
                            List.of(Map.of(
                                    "name",
                                    "prefers-color-scheme",
                                    "value",
                                    variant.equals("dark") ? "dark" : "light"))));
            resizeViewport(width, 400);
            resizeViewport(width, getDocumentDimension("scrollHeight"));
            assertThat(getDocumentDimension("scrollWidth"))
                    .as("the width of %s", name)
                    .isEqualTo(width);
            assertThat(
                            driver.executeScript(
                                    "return [...document.querySelectorAll('th')].filter(th => /^(State|Dead)$/.test(th.textContent) && th.getBoundingClientRect().right > innerWidth).length"))
                    .as("State and Dead columns outside the viewport of %s", name)
                    .isEqualTo(0L);
            Files.write(
                    SCREENSHOT_DIRECTORY.resolve(name + "-" + variant + ".png"),
                    driver.getScreenshotAs(OutputType.BYTES));
        }
    }

    private int getDocumentDimension(String property) {
        return ((Number) driver.executeScript("return document.documentElement." + property)).intValue();
    }

    private void resizeViewport(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    @Override
    public void close() {
        driver.quit();
    }
}
