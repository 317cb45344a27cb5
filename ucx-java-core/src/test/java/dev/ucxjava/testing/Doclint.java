package dev.ucxjava.testing;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * Runs doclint on a module's public API. Its options cannot demand a comment without also demanding
 * a tag for every parameter and result, which a good sentence makes needless; so those are
 * filtered.
 */
public final class Doclint {
  private static final Pattern MISSING_TAG = Pattern.compile("no @(param|return|throws)\\b.*");

  private Doclint() {}

  /** The complaints about the main sources of the module under test. */
  public static List<String> complaints() throws IOException {
    return complaints(Path.of("src/main/java"));
  }

  /** The complaints about the sources in a folder, which compile against this JVM's class path. */
  public static List<String> complaints(Path folder) throws IOException {
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
    List<String> options =
        List.of("-Xdoclint:all/protected", "-proc:none", "-Xmaxwarns", "100000", "-Xlint:none");
    try (StandardJavaFileManager files = compiler.getStandardFileManager(found, null, null);
        Stream<Path> tree = Files.walk(folder)) {
      var sources = files.getJavaFileObjectsFromPaths(tree.filter(Doclint::isApi).toList());
      ((JavacTask) compiler.getTask(null, files, found, options, null, sources)).analyze();
    }
    return found.getDiagnostics().stream()
        .filter(each -> each.getSource() != null && each.getKind() != Diagnostic.Kind.NOTE)
        .filter(each -> !MISSING_TAG.matcher(each.getMessage(Locale.ROOT)).matches())
        .map(
            each ->
                each.getSource().getName()
                    + ":"
                    + each.getLineNumber()
                    + ": "
                    + each.getMessage(Locale.ROOT))
        .toList();
  }

  private static boolean isApi(Path file) {
    String name = file.toString();
    return name.endsWith(".java")
        && !name.contains("/internal/")
        && !name.endsWith("module-info.java");
  }
}
