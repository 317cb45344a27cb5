package dev.ucxjava.internal.ucx;

import dev.ucxjava.Configuration;
import dev.ucxjava.Configuration.Option;
import dev.ucxjava.Configuration.Source;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.log.Log;
import dev.ucxjava.internal.ucx.OptionTable.Scope;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Tries settings on UCX's own parser before UCP gets them. That shows whether each is valid, how
 * this UCX wants it spelt, and what it changes.
 */
final class OptionTrial implements AutoCloseable {
  private static final int MOST_TYPOS = 3;

  private final List<OptionTable> tables;
  private final boolean prefixes;
  private final Map<String, Option> inForce = new LinkedHashMap<>();
  private final Map<String, OptionTable> homes = new LinkedHashMap<>();
  private final Set<String> variables = new HashSet<>();
  private final List<Map.Entry<String, String>> settings = new ArrayList<>();

  /** Starts from the environment. */
  OptionTrial(Arena arena) {
    tables = OptionTable.all(arena);
    try {
      prefixes = in(Scope.PROCESS).getFirst().probePrefixes();
      readEnvironment(OptionTable.fromEnvironment(arena));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Adds a setting, or throws an {@link IllegalArgumentException} that names it. */
  void apply(String key, String value, Source source) {
    OptionTable home = homes.get(key);
    if (home != null && home.scope == Scope.LOAD_TIME) {
      throw onlyByVariable(key, "UCX acts on it as it is loaded");
    }
    String spelling = home == null ? key : spellingIn(home, key);
    for (Scope scope : List.of(Scope.UCP, Scope.PROCESS, Scope.TRANSPORT)) {
      boolean known = false;
      List<String> changed = new ArrayList<>();
      for (OptionTable table : in(scope)) {
        Map<String, String> before = table.values();
        if (accepts(table, key, spelling, value, "the option ")) {
          known = true;
          changed.addAll(record(key, before, table.values(), source));
        }
      }
      if (known && home != null && home.scope != scope) {
        throw onlyByVariable(key, "this UCX would take it for " + spelling);
      }
      if (known) {
        changed.remove(key);
        if (!spelling.equals(key) && !changed.isEmpty()) {
          Log.warn("On this UCX the option " + key + " also sets " + changed);
        }
        settings.add(Map.entry(spelling, value));
        return;
      }
    }
    throw home != null ? onlyByVariable(key, "this UCX does not take it from code") : unknown(key);
  }

  boolean lists(String key) {
    return inForce.containsKey(key);
  }

  String value(String key) {
    return Objects.requireNonNull(inForce.get(key), key).value();
  }

  /** The keys that a variable names, or that anything has changed so far. */
  Set<String> keysChosen() {
    Set<String> keys = new HashSet<>(variables);
    for (Option option : inForce.values()) {
      if (option.source() != Source.UCX) {
        keys.add(option.key());
      }
    }
    return keys;
  }

  /** What to hand to UCP, in order. */
  List<Map.Entry<String, String>> settings() {
    return settings;
  }

  Configuration result() {
    return new Configuration(List.copyOf(inForce.values()));
  }

  @Override
  public void close() {
    tables.forEach(OptionTable::close);
  }

  private void readEnvironment(Map<String, String> environment) {
    for (String name : System.getenv().keySet()) {
      if (name.startsWith("UCX_")) {
        variables.add(name.substring("UCX_".length()));
      }
    }
    for (OptionTable table : tables) {
      for (Map.Entry<String, String> builtIn : table.values().entrySet()) {
        String key = builtIn.getKey();
        String value = environment.get(key);
        if (value == null) {
          throw badEnvironment(table);
        }
        boolean changed = !value.equals(builtIn.getValue());
        Source source = changed ? sourceOfVariable(key) : Source.UCX;
        inForce.put(key, new Option(key, value, builtIn.getValue(), source));
        homes.put(key, table);
        if (changed && table.scope == Scope.TRANSPORT) {
          table.set(spellingIn(table, key), value, prefixes);
        }
      }
    }
  }

  /** The loader sets a few variables too. */
  private Source sourceOfVariable(String key) {
    boolean loaders = UcxLibrary.variablesSet().contains("UCX_" + key);
    return loaders ? Source.LIBRARY : Source.ENVIRONMENT;
  }

  /** An old UCX knows most of a transport's keys only by a shorter or shared name. */
  private String spellingIn(OptionTable table, String key) {
    if (prefixes || table.prefix.isEmpty() || !key.startsWith(table.prefix)) {
      return key;
    }
    // Setting the present value again changes nothing, and tells whether a spelling is known.
    String present = table.values().getOrDefault(key, "");
    Predicate<String> known = name -> table.set(name, present, false) != OptionTable.UNKNOWN_KEY;
    return Stream.of(key, key.substring(table.prefix.length()))
        .filter(known)
        .findFirst()
        .or(() -> table.sharedNamesOf(key).stream().filter(known).findFirst())
        .orElse(key);
  }

  private boolean accepts(
      OptionTable table, String key, String spelling, String value, String kind) {
    int status = table.set(spelling, value, prefixes);
    if (status == Status.OK || status == OptionTable.UNKNOWN_KEY) {
      return status == Status.OK;
    }
    String syntax = table.syntaxOf(key);
    throw new IllegalArgumentException(
        "'"
            + value
            + "' is no value for "
            + kind
            + key
            + (syntax.isEmpty() ? "" : "; write " + syntax));
  }

  private List<String> record(
      String named, Map<String, String> before, Map<String, String> after, Source source) {
    List<String> changed = new ArrayList<>();
    for (Map.Entry<String, String> now : after.entrySet()) {
      String key = now.getKey();
      Option old = inForce.get(key);
      if (old != null
          && !now.getValue().equals(key.equals(named) ? old.value() : before.get(key))) {
        inForce.put(key, new Option(key, now.getValue(), old.ucxDefault(), source));
        changed.add(key);
      }
    }
    return changed;
  }

  private List<OptionTable> in(Scope scope) {
    List<OptionTable> found = new ArrayList<>();
    for (OptionTable table : tables) {
      if (table.scope == scope) {
        found.add(table);
      }
    }
    return found;
  }

  private IllegalArgumentException badEnvironment(OptionTable table) {
    for (String key : variables) {
      String value = System.getenv("UCX_" + key);
      accepts(table, key, spellingIn(table, key), value, "the variable UCX_");
    }
    return new IllegalArgumentException(
        "a ucx.conf file has a bad value for one of UCX_" + table.prefix + "*; UCX's log names it");
  }

  private IllegalArgumentException unknown(String key) {
    String nearest = null;
    int fewest = MOST_TYPOS + 1;
    for (String candidate : inForce.keySet()) {
      int typos = editDistance(key, candidate);
      if (typos < fewest) {
        fewest = typos;
        nearest = candidate;
      }
    }
    return new IllegalArgumentException(
        "this UCX has no option "
            + key
            + (nearest == null ? "; ucx_info -c lists them" : "; did you mean " + nearest + "?"));
  }

  private static IllegalArgumentException onlyByVariable(String key, String reason) {
    return new IllegalArgumentException(
        "the option " + key + " needs the variable UCX_" + key + ", as " + reason);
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
