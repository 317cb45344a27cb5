package dev.ucxjava.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The UCX installation that the build chose: its libraries, headers and programs. */
public final class UcxPrefix {
  private UcxPrefix() {}

  /** The folder that holds {@code lib}, {@code include} and {@code bin}. */
  public static Path path() {
    String prefix = System.getProperty("ucxjava.test.prefix", "");
    Prerequisites.require(!prefix.isEmpty(), "the UCX that ./build provides");
    return Path.of(prefix);
  }

  /** The folder of the libraries. JUCX and C programs need it in {@code LD_LIBRARY_PATH}. */
  public static Path lib() {
    return path().resolve("lib");
  }

  /** The root of the headers. */
  public static Path include() {
    Path include = path().resolve("include");
    Prerequisites.require(Files.exists(include.resolve("ucp/api/ucp.h")), "UCX's headers");
    return include;
  }

  /** Prepares one of UCX's own programs, such as {@code ucx_info}. */
  public static ChildProcess.Builder tool(String name, String... arguments) {
    Path tool = path().resolve("bin").resolve(name);
    Prerequisites.require(Files.isExecutable(tool), "UCX's " + name);
    return program(tool, arguments);
  }

  /** Prepares a program that is linked with UCX. */
  public static ChildProcess.Builder program(Path executable, String... arguments) {
    var command = new ArrayList<>(List.of(executable.toString()));
    command.addAll(List.of(arguments));
    return ChildProcess.command(command.toArray(String[]::new))
        .env("LD_LIBRARY_PATH", lib().toString());
  }

  /** Compiles a C file and links it with UCP; start the result with {@link #program}. */
  public static void compile(Path source, Path executable) {
    ChildProcess.command(
            Prerequisites.compiler(),
            "-O2",
            "-I" + include(),
            source.toString(),
            "-o" + executable,
            "-L" + lib(),
            "-Wl,-rpath-link," + lib(),
            "-lucp",
            "-lucs")
        .run();
  }
}
