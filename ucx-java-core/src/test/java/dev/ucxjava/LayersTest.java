package dev.ucxjava;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaModifier.PUBLIC;
import static com.tngtech.archunit.core.domain.properties.HasModifiers.Predicates.modifier;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noFields;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.ucxjava.internal.engine.Engine;
import dev.ucxjava.internal.os.ProcFiles;
import dev.ucxjava.internal.worker.progress.Driver;
import java.lang.foreign.Linker;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayersTest {
  private static final JavaClasses CORE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.ucxjava");

  /** From the top. A package may use those in later rows, and no other in its own. */
  private static final List<List<String>> ROWS =
      List.of(
          List.of(""),
          List.of("worker", "poller"),
          List.of("worker.progress"),
          List.of("engine"),
          List.of("stream", "remote"),
          List.of("connect"),
          List.of("transfer"),
          List.of("connection"),
          List.of("lane.socket"),
          List.of("lane.ucx"),
          List.of("lane.framed"),
          List.of("lane"),
          List.of("memory"),
          List.of("health", "jfr"),
          List.of("ucx"),
          List.of("ucx.quirks"),
          List.of("ucx.abi", "loader"),
          List.of("os", "log", "collections"),
          List.of("bindings"));

  /** The engine's parts, which lie between it and the lanes. */
  private static final String[] PARTS =
      packages("stream", "remote", "connect", "transfer", "connection");

  private static final DescribedPredicate<JavaClass> VALUES_AND_EXCEPTIONS =
      resideInAPackage("dev.ucxjava")
          .and(
              assignableTo(Record.class)
                  .or(assignableTo(Enum.class))
                  .or(assignableTo(UcxException.class))
                  .or(assignableTo(Tags.class)));

  @Test
  void eachPackageUsesOnlyThoseBelowIt() {
    assertThat(CORE.stream().flatMap(type -> type.getDirectDependenciesFromSelf().stream()))
        .filteredOn(
            use ->
                use.getTargetClass()
                    .getBaseComponentType()
                    .getPackageName()
                    .startsWith("dev.ucxjava"))
        .isNotEmpty()
        .filteredOn(
            use -> !isAllowed(use.getOriginClass(), use.getTargetClass().getBaseComponentType()))
        .isEmpty();
  }

  @Test
  void thePublicPackageHoldsNoMachinery() {
    assertThat(CORE.that(resideInAPackage("dev.ucxjava")))
        .filteredOn(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
        .allMatch(type -> type.getModifiers().contains(PUBLIC));
    noClasses()
        .that()
        .resideInAPackage("dev.ucxjava")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Driver.class, Engine.class)
        .check(CORE);
  }

  @Test
  void theEngineKeepsItsFieldsAndItselfFromItsParts() {
    fields()
        .that()
        .areDeclaredIn(Engine.class)
        .and()
        .areNotStatic()
        .should()
        .bePrivate()
        .check(CORE);
    noFields()
        .that()
        .areDeclaredInClassesThat()
        .resideOutsideOfPackages("..internal.worker..", "..internal.poller")
        .should()
        .haveRawType(Engine.class)
        .check(CORE);
  }

  @Test
  void thePartsKnowNothingOfUcx() {
    noClasses()
        .that()
        .resideInAnyPackage(PARTS)
        .or()
        .resideInAnyPackage("..internal.worker..", "..internal.poller")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("..internal.ucx..", "..internal.lane.ucx", "..internal.bindings..")
        .check(CORE);
  }

  /** They run under the worker's lock. */
  @Test
  void thePartsAndLanesNeitherWaitNorReadFiles() {
    noClasses()
        .that()
        .resideInAnyPackage(PARTS)
        .or()
        .resideInAPackage("..internal.lane..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(LockSupport.class, Thread.class, Files.class, ProcFiles.class)
        .check(CORE);
  }

  @Test
  void theApiMentionsNoInternalType() {
    assertThat(CORE.that(resideInAPackage("dev.ucxjava").and(modifier(PUBLIC))))
        .flatMap(JavaClass::getMembers)
        .filteredOn(member -> member.getModifiers().contains(PUBLIC))
        .isNotEmpty()
        .filteredOn(
            member ->
                member.getAllInvolvedRawTypes().stream()
                    .anyMatch(resideInAPackage("dev.ucxjava.internal..")))
        .isEmpty();
  }

  @Test
  void onlyTheHandlesLinkNativeCode() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "..internal.ucx..", "..internal.os", "..internal.loader", "..internal.bindings..")
        .should()
        .dependOnClassesThat()
        .areAssignableTo(Linker.class)
        .check(CORE);
  }

  private static boolean isAllowed(JavaClass origin, JavaClass target) {
    return nameOf(origin).equals(nameOf(target))
        || VALUES_AND_EXCEPTIONS.test(target)
        || rowOf(origin) < rowOf(target);
  }

  private static int rowOf(JavaClass type) {
    return IntStream.range(0, ROWS.size())
        .filter(row -> ROWS.get(row).contains(nameOf(type)))
        .findFirst()
        .orElseThrow(() -> new AssertionError(type.getPackageName() + " has no row"));
  }

  private static String nameOf(JavaClass type) {
    return type.getPackageName()
        .replaceFirst("^dev.ucxjava(.internal.)?", "")
        .replaceFirst("^bindings.*", "bindings");
  }

  private static String[] packages(String... names) {
    return Stream.of(names).map(name -> "dev.ucxjava.internal." + name).toArray(String[]::new);
  }
}
