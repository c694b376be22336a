package io.hurray4j.cli;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Holds the direction of imports within each module, as docs/architecture.md describes it. It lives
 * here because the command line is the module that depends on all the others.
 */
class ArchitectureTest {
  private static final int MOST_CLASSES = 25;

  /** A package under {@code root}, and the others there that it may use. */
  record Layer(String root, String name, Set<String> mayUse) {
    String packageName() {
      return root + "." + name;
    }

    @Override
    public String toString() {
      return packageName();
    }
  }

  // Generated and relocated code is not ours to lay out.
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(file -> !file.contains("/internal/proto") && !file.contains("/test-"))
          .importPackages("io.hurray4j");

  static List<Layer> layers() {
    List<Layer> layers = new ArrayList<>();
    add(
        layers,
        "io.hurray4j.codec.internal",
        """
        bytes:
        handle: bytes
        descriptor: bytes handle
        container: bytes handle descriptor
        """);
    add(layers, "io.hurray4j.formats", "internal:");
    add(
        layers,
        "io.hurray4j.runtime.internal",
        """
        linux:
        ownership:
        host: linux ownership
        cpu: linux host
        segment: linux ownership
        queue: ownership
        device: linux ownership host cpu segment queue
        """);
    add(
        layers,
        "io.hurray4j.transport.internal",
        """
        wire:
        unix:
        metrics: wire
        connection: wire metrics
        ring: wire unix connection
        plane: wire metrics connection
        plane.socket: wire metrics connection plane
        plane.segment: wire metrics connection unix
        plane.shm: wire metrics connection plane plane.segment unix
        plane.cuda: wire metrics connection plane plane.segment unix
        send: wire metrics connection plane
        receive: wire metrics connection plane
        verb: wire metrics connection plane send receive
        store: wire connection receive verb
        service: wire connection plane receive verb store
        session: wire unix metrics connection ring plane plane.socket plane.segment plane.shm plane.cuda send receive verb
        pipeline: connection
        netty: wire unix metrics connection ring verb session pipeline
        """);
    add(
        layers,
        "io.hurray4j.cli",
        """
        console:
        files: console
        options: console files
        check: console files options
        convert: console files options
        transfer: console files options convert
        device: console options
        gpucheck: console
        conformance: console files options
        """);
    return layers;
  }

  private static void add(List<Layer> layers, String root, String table) {
    for (String row : table.lines().toList()) {
      List<String> words = List.of(row.split(":? |:$"));
      layers.add(new Layer(root, words.getFirst(), Set.copyOf(words.subList(1, words.size()))));
    }
  }

  @ParameterizedTest
  @MethodSource("layers")
  void aPackageUsesOnlyThoseOfItsRow(Layer layer) {
    String[] allowed =
        Stream.concat(Stream.of(layer.name()), layer.mayUse().stream())
            .map(name -> layer.root() + "." + name)
            .toArray(String[]::new);
    noClasses()
        .that()
        .resideInAPackage(layer.packageName())
        .should()
        .dependOnClassesThat(
            resideInAnyPackage(layer.root() + "..")
                .and(not(resideInAnyPackage(allowed)))
                .and(not(resideInAnyPackage("io.hurray4j.formats", "..proto", "..protobuf"))))
        .check(CLASSES);
  }

  @Test
  void onlyTwoInternalPackagesKnowChannels() {
    noClasses()
        .that(describe("are internal", ArchitectureTest::isInternal))
        .and()
        .resideOutsideOfPackages("..internal.netty", "..internal.pipeline")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.netty.channel..")
        .check(CLASSES);
  }

  @Test
  void theTransportReachesStorageOnlyThroughInterop() {
    noClasses()
        .that()
        .resideInAPackage("io.hurray4j.transport..")
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("io.hurray4j.runtime.internal..")
                .and(not(resideInAnyPackage("..linux"))))
        .check(CLASSES);
  }

  @Test
  void everyInternalPackageHasARow() {
    assertThat(classCounts().keySet())
        .filteredOn(name -> !name.equals("io.hurray4j.cli"))
        .containsExactlyInAnyOrderElementsOf(layers().stream().map(Layer::packageName).toList());
  }

  @Test
  void internalPackagesFormNoCycle() {
    slices()
        .matching("io.hurray4j.(**)")
        .should()
        .beFreeOfCycles()
        .check(CLASSES.that(describe("are internal", ArchitectureTest::isInternal)));
  }

  @Test
  void noInternalPackageIsCrowded() {
    assertThat(classCounts())
        .isNotEmpty()
        .allSatisfy((name, count) -> assertThat(count).as(name).isLessThanOrEqualTo(MOST_CLASSES));
  }

  private static Map<String, Long> classCounts() {
    return CLASSES.stream()
        .filter(type -> isInternal(type) && type.isTopLevelClass())
        .filter(type -> !type.getSimpleName().equals("package-info"))
        .collect(groupingBy(JavaClass::getPackageName, counting()));
  }

  private static boolean isInternal(JavaClass type) {
    return type.getPackageName()
        .matches("io\\.hurray4j\\.(cli|(codec|formats|runtime|transport)\\.internal).*");
  }
}
