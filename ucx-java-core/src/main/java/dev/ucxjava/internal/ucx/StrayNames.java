package dev.ucxjava.internal.ucx;

import dev.ucxjava.Configuration;
import dev.ucxjava.internal.loader.IgnoredSetting;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.loader.UserSettings;
import dev.ucxjava.internal.loader.WrittenSetting;
import dev.ucxjava.internal.log.Log;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Finds what UCX passes over without a word. None of it is refused, as the same settings may serve
 * other builds of UCX.
 */
final class StrayNames {
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private StrayNames() {}

  static List<IgnoredSetting> ignored(OptionTables tables, boolean withVariables) {
    UserSettings settings = UcxLibrary.load().settings();
    List<IgnoredSetting> ignored = new ArrayList<>(settings.unreadable());
    for (WrittenSetting setting : settings.all()) {
      String key = OptionTable.keyOf(setting.name());
      if ((withVariables || setting.line() != null) && tables.syntaxOf(key) == null) {
        ignored.add(new IgnoredSetting(setting.describe(), tables.explainUnknown(key)));
      }
    }
    return ignored;
  }

  /** Warns of the files' lines. UCX itself warns of variables. */
  static void warnOnce(OptionTables tables) {
    if (!WARNED.getAndSet(true)) {
      for (IgnoredSetting setting : ignored(tables, false)) {
        Log.ignoredSetting(setting.toString());
      }
    }
  }

  /** UCX would warn of these itself, but the managed wire passes on only the names it knows. */
  static void warn(Configuration inForce) {
    Configuration.Option transports = inForce.option("TLS");
    List<String> unknown = new TransportChoice(transports.value()).unknownNames();
    if (!unknown.isEmpty()) {
      Log.warn(
          Refusals.quote(transports)
              + " has "
              + String.join(" and ", unknown)
              + ", which is no transport of UCX's; the usual ones are sm, tcp, rc, ib and cuda");
    }
  }
}
