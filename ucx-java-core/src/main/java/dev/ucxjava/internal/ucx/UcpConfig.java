package dev.ucxjava.internal.ucx;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import dev.ucxjava.Configuration;
import dev.ucxjava.Configuration.Source;
import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.loader.IgnoredSetting;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.os.LockLimit;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A {@code ucp_config_t}: our defaults, then the environment's settings, then the user's. */
public final class UcpConfig implements AutoCloseable {
  private static final Pattern PRINTED_SIZE = Pattern.compile("(\\d{1,18})([KMGT]?)");
  private static final List<String> UNITS = List.of("", "K", "M", "G", "T");

  private final MemorySegment handle;
  private final Configuration inForce;
  private final List<String> sideEffects;

  private UcpConfig(MemorySegment handle, Configuration inForce, List<String> sideEffects) {
    this.sideEffects = sideEffects;
    this.handle = handle;
    this.inForce = inForce;
  }

  /**
   * Checks every setting before any takes effect. One at a time, as UCX's list of tables has no
   * lock.
   *
   * @throws IllegalArgumentException naming the option or variable that is wrong
   */
  static synchronized UcpConfig of(
      Map<String, String> options, Map<String, String> deviceDefaults) {
    try (Arena arena = Arena.ofConfined();
        OptionTables tables = new OptionTables(arena)) {
      StrayNames.warnOnce(tables);
      OptionTrial trial = new OptionTrial(tables, options.keySet());
      options.forEach((key, value) -> trial.apply(key, value, Source.CODE));
      Set<String> chosen = new HashSet<>(options.keySet());
      chosen.addAll(trial.keysChosen());
      Map<String, String> defaults =
          Defaults.beside(chosen, trial.value("TLS"), trial.value("NET_DEVICES"));
      defaults.putAll(deviceDefaults);
      if (trial.lists("POSIX_SHM_MIN_SIZE")
          && new TransportChoice(trial.value("TLS")).allowsPosix()) {
        // With less than that free, UCX would take its shared buffers from the heap, and crash.
        defaults.put("POSIX_ALLOC", "md");
      }
      Map<String, String> forLimit = Defaults.under(LockLimit.OF_PROCESS, trial.value("TLS"));
      forLimit.keySet().stream()
          .filter(trial::lists)
          .forEach(key -> defaults.put(key, forLimit.get(key)));
      defaults.keySet().removeAll(chosen);
      defaults.keySet().removeIf(key -> deviceDefaults.containsKey(key) && !trial.lists(key));
      defaults.forEach((key, value) -> trial.apply(key, value, Source.LIBRARY));
      Configuration inForce = trial.result();
      Refusals.requireUsable(inForce);

      MemorySegment out = arena.allocate(ADDRESS);
      Status.check(
          "reading the UCX_ variables of the environment", Ucp.ucp_config_read(NULL, NULL, out));
      UcpConfig config = new UcpConfig(out.get(ADDRESS, 0), inForce, trial.sideEffects());
      config.modify(trial.settings(), arena);
      return config;
    }
  }

  /** The variables and the lines of {@code ucx.conf} files that have no effect. */
  public static synchronized List<IgnoredSetting> ignoredSettings() {
    UcxLibrary.load();
    NativeLog.redirect();
    return UcxLibrary.inCLocale(
        () -> {
          try (Arena arena = Arena.ofConfined();
              OptionTables tables = new OptionTables(arena)) {
            return StrayNames.ignored(tables, true);
          }
        });
  }

  /** The bytes of a size as UCX prints it, unless that is a word such as "auto". */
  public static OptionalLong bytesOf(String printed) {
    Matcher size = PRINTED_SIZE.matcher(printed);
    return size.matches()
        ? OptionalLong.of(
            (long) (Long.parseLong(size.group(1)) * Math.pow(1024, UNITS.indexOf(size.group(2)))))
        : OptionalLong.empty();
  }

  /**
   * For the user's own options. Those that the library has narrowed would repeat it, or mislead.
   */
  void logWarnings() {
    sideEffects.forEach(Log::warn);
    StrayNames.warn(inForce);
  }

  MemorySegment handle() {
    return handle;
  }

  Configuration inForce() {
    return inForce;
  }

  @Override
  public void close() {
    Ucp.ucp_config_release(handle);
  }

  private void modify(List<Map.Entry<String, String>> settings, Arena arena) {
    for (Map.Entry<String, String> setting : settings) {
      if (setting.getKey().equals("LOG_LEVEL")) {
        NativeLog.beforeLevel(setting.getValue());
      }
      int status =
          Ucp.ucp_config_modify(
              handle, arena.allocateFrom(setting.getKey()), arena.allocateFrom(setting.getValue()));
      if (status != Status.OK) {
        close();
        throw new IllegalArgumentException(
            "UCX refuses the option " + setting + ": " + Status.describe(status));
      }
    }
  }
}
