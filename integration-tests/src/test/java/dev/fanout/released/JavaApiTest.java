package dev.fanout.released;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.fanout.producer.Client;
import dev.fanout.producer.Scheduler;
import dev.fanout.testkit.FanoutTestKit;
import dev.fanout.worker.Worker;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Pins the signatures of the public Java API. */
class JavaApiTest {
    @Test
    void signaturesAreUnchanged() throws IOException {
        Stream<Class<?>> apiPackage = new ClassFileImporter()
                .importPackages("dev.fanout.api").stream()
                        .filter(type -> !type.getName().contains("Test")
                                || type.getSimpleName().equals("TestTask"))
                        .map(JavaClass::reflect);

        GoldenFile.assertMatches(
                "java-api.txt",
                Stream.concat(apiPackage, Stream.of(Client.class, Scheduler.class, Worker.class, FanoutTestKit.class))
                        .flatMap(JavaApiTest::listSignatures));
    }

    private static Stream<String> listSignatures(Class<?> type) {
        if (!Modifier.isPublic(type.getModifiers())) {
            return Stream.empty();
        }
        return Stream.of(
                        Stream.of(type.toGenericString() + " extends " + type.getGenericSuperclass() + " implements "
                                + Arrays.toString(type.getGenericInterfaces())),
                        Stream.of(type.getConstructors()).map(Executable::toGenericString),
                        Stream.of(type.getMethods())
                                .filter(method -> method.getDeclaringClass() == type)
                                .map(Executable::toGenericString),
                        Stream.of(type.getFields()).map(Field::toGenericString),
                        Stream.of(type.getDeclaredClasses()).flatMap(JavaApiTest::listSignatures))
                .flatMap(signatures -> signatures);
    }
}
