package dev.fanout.cli.option;

import dev.fanout.api.BadInputException;
import dev.fanout.api.Handler;
import dev.fanout.internal.text.FileErrorMessages;
import dev.fanout.worker.Worker;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The settings for running steps, on a worker or in {@code fanout try}. */
public final class StepOptions {
    @Option(
            names = "--handlers",
            paramLabel = "PATH",
            order = 52,
            description = "A jar, or a directory of jars, with handlers for java: steps.")
    private @Nullable Path handlersPath;

    @Option(
            names = "--max-body-mib",
            paramLabel = "N",
            order = 53,
            description = "The largest response body. Default: " + Worker.DEFAULT_MAX_BODY_MIB)
    private int maxBodyMib = Worker.DEFAULT_MAX_BODY_MIB;

    private @Nullable List<Handler> handlers;

    public int getMaxBodyMib() {
        return maxBodyMib;
    }

    public List<Handler> getHandlers() {
        if (handlers == null) {
            handlers = handlersPath == null ? List.of() : loadHandlers(handlersPath);
        }
        return handlers;
    }

    private static List<Handler> loadHandlers(Path path) {
        try {
            List<Path> jars = listJars(path);
            List<URL> urls = new ArrayList<>();
            for (Path jar : jars) {
                requireJar(jar);
                urls.add(jar.toUri().toURL());
            }
            ClassLoader loader = new URLClassLoader(urls.toArray(URL[]::new), Handler.class.getClassLoader());
            // Threads inherit the context class loader, and libraries such as JDBC drivers load classes with it.
            Thread.currentThread().setContextClassLoader(loader);
            List<Handler> loadedHandlers = ServiceLoader.load(Handler.class, loader).stream()
                    .map(ServiceLoader.Provider::get)
                    .toList();
            if (loadedHandlers.isEmpty() && !jars.isEmpty()) {
                throw new BadInputException(
                        path + " has no handlers; a jar lists its own in META-INF/services/" + Handler.class.getName());
            }
            return loadedHandlers;
        } catch (IOException e) {
            throw new BadInputException(FileErrorMessages.describe(path, e), e);
        } catch (ServiceConfigurationError | LinkageError e) {
            throw new BadInputException(
                    "a handler in " + path + " does not load: " + e.getMessage()
                            + (e.getCause() == null ? "" : ": " + e.getCause()),
                    e);
        }
    }

    private static List<Path> listJars(Path path) throws IOException {
        if (Files.isRegularFile(path)) {
            return List.of(path);
        }
        try (Stream<Path> files = Files.list(path)) {
            return files.filter(file -> file.getFileName().toString().matches("[^.].*\\.jar"))
                    .sorted()
                    .toList();
        }
    }

    /** Validates {@code jar} explicitly, because a class loader silently ignores a corrupt jar. */
    private static void requireJar(Path jar) {
        try {
            new JarFile(jar.toFile()).close();
        } catch (IOException e) {
            throw new BadInputException(jar + " is not a jar: " + e.getMessage(), e);
        }
    }
}
