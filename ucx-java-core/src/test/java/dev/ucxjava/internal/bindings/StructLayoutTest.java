package dev.ucxjava.internal.bindings;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Prerequisites;
import dev.ucxjava.testing.UcxPrefix;
import java.io.IOException;
import java.lang.foreign.GroupLayout;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemoryLayout.PathElement;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Compares every bound struct with what a C compiler makes of the headers of the UCX under test.
 * Headers of the version that the bindings came from must match exactly. Those of another version
 * may lack fields or add some at the end, but must place the shared ones alike.
 */
class StructLayoutTest {
  private static final Path HEADERS = Path.of("../native-headers").toAbsolutePath();
  private static final Pattern FAILED_CHECK = Pattern.compile("check(\\d+):\\d+:(\\d+:)? error");

  @TempDir Path folder;

  /** A C expression and the value that the bindings give it. */
  private record Check(String expression, long bound, boolean isSize) {}

  @ParameterizedTest
  @ValueSource(strings = {"ucp", "uct", "libc"})
  void structsMatchTheHeaders(String library) throws Exception {
    var version = UcxLibrary.load().version();
    boolean exact =
        library.equals("libc")
            || (version.major() == Ucp.UCP_API_MAJOR() && version.minor() == Ucp.UCP_API_MINOR());
    List<Check> all = checksOf(library);

    List<Check> checks = exact ? all : thoseThatCompile(library, all);
    assertThat(checks).hasSizeGreaterThan(all.size() * 3 / 4);

    compiler(library, checks).run();
    List<String> values = ChildProcess.command(folder + "/layout").run().lines().toList();

    assertThat(values).hasSameSizeAs(checks);
    for (int i = 0; i < checks.size(); i++) {
      Check check = checks.get(i);
      long inC = Long.parseLong(values.get(i));
      var bound = assertThat(check.bound()).as(check.expression());
      if (exact || !check.isSize()) {
        bound.isEqualTo(inC);
      } else if (!version.atLeast(Ucp.UCP_API_MAJOR(), Ucp.UCP_API_MINOR())) {
        bound.isGreaterThanOrEqualTo(inC);
      }
    }
  }

  private static List<Check> checksOf(String library) throws Exception {
    List<Check> checks = new ArrayList<>();
    for (String line : Files.readAllLines(HEADERS.resolve(library + ".symbols"))) {
      String[] words = line.split(" ");
      boolean isStruct = words[0].equals("struct");
      if (!isStruct && !words[0].equals("typedef")) {
        continue;
      }
      Class<?> binding = Class.forName("dev.ucxjava.internal.bindings." + library + "." + words[1]);
      if (List.of(binding.getMethods()).stream().anyMatch(m -> m.getName().equals("descriptor"))) {
        continue; // A callback type.
      }
      var layout = (GroupLayout) binding.getMethod("layout").invoke(null);
      String type = isStruct ? line : words[1];
      checks.add(new Check("sizeof(" + type + ")", layout.byteSize(), true));
      addFields(checks, type, "", layout, 0);
    }
    return checks;
  }

  private static void addFields(
      List<Check> checks, String type, String prefix, GroupLayout group, long base) {
    for (int i = 0; i < group.memberLayouts().size(); i++) {
      MemoryLayout member = group.memberLayouts().get(i);
      if (member.name().isEmpty()) {
        continue; // Padding.
      }
      String field = prefix + member.name().get();
      long offset = base + group.byteOffset(PathElement.groupElement(i));
      checks.add(new Check("offsetof(" + type + ", " + field + ")", offset, false));
      String size = "sizeof(((" + type + " *) 0)->" + field + ")";
      checks.add(new Check(size, member.byteSize(), member instanceof GroupLayout));
      if (member instanceof GroupLayout nested) {
        addFields(checks, type, field + ".", nested, offset);
      }
    }
  }

  private List<Check> thoseThatCompile(String library, List<Check> checks) throws IOException {
    try (var compiler = compiler(library, checks).start()) {
      compiler.awaitExit();
      Set<Check> failed =
          FAILED_CHECK
              .matcher(compiler.stderr())
              .results()
              .map(match -> checks.get(Integer.parseInt(match.group(1))))
              .collect(Collectors.toSet());
      return checks.stream().filter(check -> !failed.contains(check)).toList();
    }
  }

  private ChildProcess.Builder compiler(String library, List<Check> checks) throws IOException {
    // Each check poses as a file of its own, so that an error names the check.
    String prints =
        checks.stream()
            .map(
                check ->
                    "#line 1 \"check%d\"%nprintf(\"%%zu\\n\", %s);%n"
                        .formatted(
                            checks.indexOf(check),
                            check.expression().replace("offsetof", "__builtin_offsetof")))
            .collect(joining());
    Files.writeString(
        folder.resolve("layout.c"),
        "#include \"%s.h\"%n#include <stdio.h>%nint main(void) {%n%s}%n"
            .formatted(library, prints));
    return ChildProcess.command(
            Prerequisites.compiler(),
            "-I" + HEADERS,
            "-I" + UcxPrefix.include(),
            "layout.c",
            "-olayout")
        .env("LC_ALL", "C")
        .directory(folder);
  }
}
