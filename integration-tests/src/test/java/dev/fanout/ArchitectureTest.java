package dev.fanout;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.fanout.store.jdbc.Database;
import dev.fanout.store.jdbc.SqlStatement;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("test-classes") && !location.contains("test-support"))
            .importPackages("dev.fanout");

    @Test
    void modulesUseOnlyTheirDependencies() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("common")
                .definedBy("dev.fanout.api..", "dev.fanout.internal..")
                .layer("dsl")
                .definedBy("dev.fanout.dsl..")
                .layer("store")
                .definedBy("dev.fanout.store..")
                .layer("producer")
                .definedBy("dev.fanout.producer..")
                .layer("worker")
                .definedBy("dev.fanout.worker..")
                .layer("console")
                .definedBy("dev.fanout.console..")
                .layer("embedded")
                .definedBy("dev.fanout.embedded..")
                .layer("cli")
                .definedBy("dev.fanout.cli..")
                .layer("testkit")
                .definedBy("dev.fanout.testkit..")
                .whereLayer("common")
                .mayNotAccessAnyLayer()
                .whereLayer("dsl")
                .mayOnlyAccessLayers("common")
                .whereLayer("store")
                .mayOnlyAccessLayers("common", "dsl")
                .whereLayer("producer")
                .mayOnlyAccessLayers("common", "dsl", "store")
                .whereLayer("worker")
                .mayOnlyAccessLayers("common", "dsl", "store")
                .whereLayer("console")
                .mayOnlyAccessLayers("common", "dsl", "store", "producer", "worker")
                .whereLayer("testkit")
                .mayOnlyAccessLayers("common", "store", "producer", "worker", "embedded")
                .whereLayer("embedded")
                .mayOnlyAccessLayers("common")
                .check(CLASSES);
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.fanout.(**)").should().beFreeOfCycles().check(CLASSES);
    }

    @Test
    void onlyStoreRunsSql() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.fanout.store..")
                .should()
                .accessClassesThat()
                .resideInAnyPackage("java.sql..", "org.postgresql..", "..com.zaxxer..")
                .check(CLASSES);
    }

    @Test
    void onlyStoreBuildsStatements() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.fanout.store..")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(SqlStatement.class)
                .check(CLASSES);
    }

    @Test
    void repositoriesDoNotOwnTransactions() {
        noClasses()
                .that()
                .haveNameMatching(".*(Repository|Queries|Updates)")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Database.class)
                .check(CLASSES);
    }

    @Test
    void servicesDoNotDependOnCompositionRoots() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.fanout.*.internal.*", "dev.fanout.console.*")
                .and()
                .resideOutsideOfPackage("..runtime")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.fanout..runtime")
                .check(CLASSES);
    }

    @Test
    void workerComponentsUseInjectedClock() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "..worker..consumer",
                        "..worker..dispatch",
                        "..worker..outcome",
                        "..worker..pool",
                        "..worker..balance",
                        "..worker..ratelimit",
                        "..worker..task")
                .should()
                .callMethod(System.class, "nanoTime")
                .check(CLASSES);
    }

    @Test
    void dslAndStoreDoNotUseKafka() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.fanout.dsl..", "dev.fanout.store..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.kafka..")
                .check(CLASSES);
    }

    @Test
    void onlyProducerWritesToKafka() {
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.fanout.producer..", "dev.fanout.internal.kafka")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.kafka.clients.producer..")
                .check(CLASSES);
    }

    @Test
    void librariesUseNoServerAndNoLoggingBackend() {
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.fanout.cli..", "dev.fanout.console..", "dev.fanout.embedded..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "kafka..", "io.javalin..", "ch.qos.logback..", "picocli..", "com.sun.net.httpserver..")
                .check(CLASSES);
    }
}
