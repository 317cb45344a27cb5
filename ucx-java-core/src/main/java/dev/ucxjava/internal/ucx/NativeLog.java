package dev.ucxjava.internal.ucx;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import dev.ucxjava.internal.bindings.libc.Libc;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.loader.WrittenSetting;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.ucx.abi.Signature;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/**
 * Sends UCX's log to SLF4J in place of standard output, unless {@code UCX_LOG_FILE} names a place.
 * Levels beyond debug stay with UCX: there even the calls that we link as critical log, and an
 * upcall from one of those would crash the JVM.
 */
@SuppressWarnings({"UnusedMethod", "UnusedVariable"}) // called through the stub, with C's signature
final class NativeLog {
  private static final int LONGEST_LINE = 2048;
  private static final Set<String> CALM_LEVELS =
      Set.of("fatal", "error", "warn", "diag", "info", "debug");

  /** Takes the errors of this thread in place of the log, while it is set. */
  private static final ThreadLocal<@Nullable List<String>> WITHHELD = new ThreadLocal<>();

  private enum State {
    UNTOUCHED,
    REDIRECTED,
    LEFT_TO_UCX
  }

  private static State state = State.UNTOUCHED;

  private NativeLog() {}

  /** Called before UCX is put to work. */
  static synchronized void redirect() {
    if (state != State.UNTOUCHED) {
      return;
    }
    WrittenSetting file = UcxLibrary.load().settings().named("UCX_LOG_FILE");
    if (currentLevel() > Ucp.UCS_LOG_LEVEL_DEBUG() || (file != null && !file.value().isEmpty())) {
      state = State.LEFT_TO_UCX;
    } else {
      // The first call links, which would overwrite the errno of the first line.
      var _ = errno();
      Ucp.ucs_log_push_handler(Signature.UCS_LOG_FUNC_T.upcall(MethodHandles.lookup(), "log"));
      // UCX's destructors log after the JVM has gone. This handler, in C, then swallows that.
      Libc.__cxa_atexit(
          Ucp.ucs_log_push_handler$address(),
          Ucp.ucs_empty_function_return_zero$address(),
          MemorySegment.NULL);
      state = State.REDIRECTED;
    }
  }

  /** Called just before an option that has been checked sets this level. */
  static synchronized void beforeLevel(String level) {
    if (!CALM_LEVELS.contains(level.toLowerCase(Locale.ROOT))) {
      if (state == State.REDIRECTED) {
        Ucp.ucs_log_pop_handler();
      }
      state = State.LEFT_TO_UCX;
    }
  }

  /** Makes a call whose errors go to the list, for a caller that deals with its failure. */
  static <T> T withholding(List<String> errors, Supplier<T> call) {
    List<String> outer = WITHHELD.get();
    WITHHELD.set(errors);
    try {
      return call.get();
    } finally {
      WITHHELD.set(outer);
    }
  }

  /** Lets errors that were withheld go where they would have gone. */
  static void passOn(List<String> errors) {
    List<String> outer = WITHHELD.get();
    if (outer != null) {
      outer.addAll(errors);
    } else {
      errors.forEach(error -> Log.fromUcx(Level.ERROR, error));
    }
  }

  /** The level is the first field of {@code ucs_global_opts} in every version. */
  private static int currentLevel() {
    long options = SymbolLookup.loaderLookup().findOrThrow("ucs_global_opts").address();
    return NativeMemory.ALL.get(JAVA_INT_UNALIGNED, options);
  }

  /** Runs on any thread, UCX's own included, so it only queues. */
  private static int log(
      long file, int line, long function, int level, long component, long format, long arguments) {
    if (format == 0) {
      return 0;
    }
    try {
      int errno = errno();
      if (level == Ucp.UCS_LOG_LEVEL_FATAL()) {
        // The process is about to abort, before any appender could run.
        return Ucp.UCS_LOG_FUNC_RC_CONTINUE();
      }
      String path = NativeMemory.getString(MemorySegment.ofAddress(file));
      String source = path.substring(path.lastIndexOf('/') + 1) + ":" + line;
      String text = print(format, arguments, errno);
      List<String> withheld = level == Ucp.UCS_LOG_LEVEL_ERROR() ? WITHHELD.get() : null;
      if (withheld != null) {
        withheld.add(text);
      }
      // Each refused connect ends a flush, and its future tells the caller.
      boolean told = withheld != null || text.contains("error during flush");
      Log.fromUcx(told ? Level.DEBUG : levelOf(level), text + " (" + source + ")");
    } catch (Throwable expected) {
      // A lost line is better than the end of the JVM, which throwing would be.
    }
    return Ucp.UCS_LOG_FUNC_RC_STOP();
  }

  /**
   * UCX writes errno as {@code %m}, and the JVM will have overwritten it by the time of printing.
   */
  private static String print(long format, long arguments, int errno) {
    String error = NativeMemory.getString(Libc.strerror(errno)).replace("%", "%%");
    String pattern =
        NativeMemory.getString(MemorySegment.ofAddress(format))
            .replaceAll("(?<!%)%m", Matcher.quoteReplacement(error));
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment text = arena.allocate(LONGEST_LINE);
      Libc.vsnprintf(
          text, LONGEST_LINE, arena.allocateFrom(pattern), MemorySegment.ofAddress(arguments));
      return text.getString(0).strip();
    }
  }

  private static int errno() {
    return NativeMemory.ALL.get(JAVA_INT_UNALIGNED, Libc.__errno_location().address());
  }

  private static Level levelOf(int level) {
    if (level == Ucp.UCS_LOG_LEVEL_ERROR()) {
      return Level.ERROR;
    }
    if (level == Ucp.UCS_LOG_LEVEL_WARN()) {
      return Level.WARN;
    }
    return level == Ucp.UCS_LOG_LEVEL_DEBUG() ? Level.DEBUG : Level.INFO;
  }
}
