package dev.ucxjava.internal.ucx;

import dev.ucxjava.internal.ucx.OptionTable.Scope;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All the tables of options that this UCX and its modules have. Close them before the arena. */
final class OptionTables implements AutoCloseable {
  private static final int MOST_TYPOS = 3;

  private final Arena arena;
  private final List<OptionTable> tables;
  private final Map<String, OptionTable> homes = new LinkedHashMap<>();
  private final Map<String, String> builtIn = new LinkedHashMap<>();

  OptionTables(Arena arena) {
    this.arena = arena;
    this.tables = OptionTable.all(arena);
    for (OptionTable table : tables) {
      for (Map.Entry<String, String> option : table.values().entrySet()) {
        homes.put(option.getKey(), table);
        builtIn.put(option.getKey(), option.getValue());
      }
    }
  }

  /** UCX's own value for each key that it lists. */
  Map<String, String> builtIn() {
    return Collections.unmodifiableMap(builtIn);
  }

  /** The values that variables and {@code ucx.conf} give. A table with a bad one is left out. */
  Map<String, String> fromEnvironment() {
    return OptionTable.fromEnvironment(arena);
  }

  /** The table that lists the key. A shared name has none. */
  @Nullable OptionTable homeOf(String key) {
    return homes.get(key);
  }

  List<OptionTable> in(Scope scope) {
    List<OptionTable> found = new ArrayList<>();
    for (OptionTable table : tables) {
      if (table.scope == scope) {
        found.add(table);
      }
    }
    return found;
  }

  /** As {@link OptionTable#syntaxOf}, of whichever table has the key. */
  @Nullable String syntaxOf(String key) {
    OptionTable home = homes.get(key);
    for (OptionTable table : home == null ? tables : List.of(home)) {
      String syntax = table.syntaxOf(key);
      if (syntax != null) {
        return syntax;
      }
    }
    return null;
  }

  /** Says that there is no such key, and which one may have been meant. */
  String explainUnknown(String key) {
    String nearest = null;
    int fewest = MOST_TYPOS + 1;
    for (String candidate : homes.keySet()) {
      int typos = editDistance(key.toUpperCase(Locale.ROOT), candidate);
      if (typos < fewest) {
        fewest = typos;
        nearest = candidate;
      }
    }
    return "this UCX has no option "
        + key
        + (nearest == null ? "; ucx_info -c lists them" : "; did you mean " + nearest + "?");
  }

  @Override
  public void close() {
    tables.forEach(OptionTable::close);
  }

  private static int editDistance(String from, String to) {
    int[] row = new int[to.length() + 1];
    for (int j = 0; j < row.length; j++) {
      row[j] = j;
    }
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[to.length()];
  }
}
