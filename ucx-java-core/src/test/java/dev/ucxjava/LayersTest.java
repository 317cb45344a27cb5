package dev.ucxjava;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaModifier.PUBLIC;
import static com.tngtech.archunit.core.domain.properties.HasModifiers.Predicates.modifier;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.lang.foreign.Linker;
import org.junit.jupiter.api.Test;

class LayersTest {
  private static final JavaClasses CORE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.ucxjava");

  private static final DescribedPredicate<JavaClass> VALUES_AND_EXCEPTIONS =
      resideInAPackage("dev.ucxjava")
          .and(
              assignableTo(Record.class)
                  .or(assignableTo(Enum.class))
                  .or(assignableTo(UcxException.class))
                  .or(assignableTo(Tags.class)));

  @Test
  void eachLayerCallsOnlyTheOneBelowIt() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("API")
        .definedBy("dev.ucxjava")
        .layer("engine")
        .definedBy(
            "..internal.engine..",
            "..internal.progress..",
            "..internal.memory..",
            "..internal.health..",
            "..internal.jfr..")
        .layer("handles")
        .definedBy("..internal.ucx..", "..internal.loader..")
        .layer("bindings")
        .definedBy("..internal.bindings..")
        .whereLayer("API")
        .mayNotBeAccessedByAnyLayer()
        .whereLayer("engine")
        .mayOnlyBeAccessedByLayers("API")
        .whereLayer("handles")
        .mayOnlyBeAccessedByLayers("engine")
        .whereLayer("bindings")
        .mayOnlyBeAccessedByLayers("handles")
        .ignoreDependency(DescribedPredicate.alwaysTrue(), VALUES_AND_EXCEPTIONS)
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
        .resideOutsideOfPackages("..internal.ucx..", "..internal.loader..", "..internal.bindings..")
        .should()
        .dependOnClassesThat()
        .areAssignableTo(Linker.class)
        .check(CORE);
  }
}
