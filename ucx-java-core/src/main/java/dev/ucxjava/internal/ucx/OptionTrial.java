package dev.ucxjava.internal.ucx;

import dev.ucxjava.Configuration;
import dev.ucxjava.Configuration.Option;
import dev.ucxjava.Configuration.Source;
import dev.ucxjava.internal.loader.UcxLibrary;
import dev.ucxjava.internal.loader.UserSettings;
import dev.ucxjava.internal.loader.WrittenSetting;
import dev.ucxjava.internal.log.Printable;
import dev.ucxjava.internal.ucx.OptionTable.Scope;
import dev.ucxjava.internal.ucx.abi.Status;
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
final class OptionTrial {
  private final OptionTables tables;
  private final UserSettings written = UcxLibrary.load().settings();
  private final boolean prefixes;
  private final Map<String, Option> inForce = new LinkedHashMap<>();
  private final Set<String> variables = new HashSet<>();
  private final List<String> sideEffects = new ArrayList<>();
  private final List<Map.Entry<String, String>> settings = new ArrayList<>();

  /**
   * Starts from the environment.
   *
   * @param overruled the keys that code is about to set, so that a misreading of them is harmless
   */
  OptionTrial(OptionTables tables, Set<String> overruled) {
    this.tables = tables;
    this.prefixes = tables.in(Scope.PROCESS).getFirst().probePrefixes();
    for (WrittenSetting setting : written.all()) {
      String key = OptionTable.keyOf(setting.name());
      if (setting.line() == null) {
        variables.add(key);
      }
      if (!overruled.contains(key)) {
        requireReadAsMeant(key, setting.value(), setting.describe());
      }
    }
    readEnvironment();
  }

  /** Adds a setting, or throws an {@link IllegalArgumentException} that names it. */
  void apply(String key, String value, Source source) {
    OptionTable home = tables.homeOf(key);
    if (home != null && home.scope == Scope.LOAD_TIME) {
      throw onlyByVariable(key, "UCX acts on it as it is loaded");
    }
    if (source == Source.CODE) {
      requireReadAsMeant(key, value, "the option " + key);
    }
    String spelling = home == null ? key : spellingIn(home, key);
    for (Scope scope : List.of(Scope.UCP, Scope.PROCESS, Scope.TRANSPORT)) {
      boolean known = false;
      List<String> changed = new ArrayList<>();
      for (OptionTable table : tables.in(scope)) {
        Map<String, String> before = table.values();
        if (accepts(table, key, spelling, value, "the option " + key)) {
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
          sideEffects.add("On this UCX the option " + key + " also sets " + changed);
        }
        settings.add(Map.entry(spelling, value));
        return;
      }
    }
    throw home != null
        ? onlyByVariable(key, "this UCX does not take it from code")
        : new IllegalArgumentException(tables.explainUnknown(key));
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

  /** A sentence for each setting that changes more than its key. */
  List<String> sideEffects() {
    return sideEffects;
  }

  Configuration result() {
    return new Configuration(List.copyOf(inForce.values()));
  }

  private void readEnvironment() {
    Map<String, String> environment = tables.fromEnvironment();
    Map<String, String> loaders = UcxLibrary.variablesSet();
    for (Map.Entry<String, String> builtIn : tables.builtIn().entrySet()) {
      String key = builtIn.getKey();
      OptionTable table = Objects.requireNonNull(tables.homeOf(key));
      String value = environment.get(key);
      if (value == null) {
        throw badEnvironment(table);
      }
      // UCX has acted on the loader's variables, which are gone by now.
      String ours = loaders.get("UCX_" + key);
      if (ours != null) {
        table.set(spellingIn(table, key), ours, prefixes);
        value = table.values().getOrDefault(key, ours);
      }
      boolean changed = !value.equals(builtIn.getValue());
      Source source = ours == null ? Source.ENVIRONMENT : Source.LIBRARY;
      inForce.put(key, new Option(key, value, builtIn.getValue(), changed ? source : Source.UCX));
      if (changed && table.scope == Scope.TRANSPORT) {
        table.set(spellingIn(table, key), value, prefixes);
      }
    }
  }

  private void requireReadAsMeant(String key, String value, String subject) {
    String syntax = tables.syntaxOf(key);
    String remedy = syntax == null ? null : ValueForms.remedyFor(key, value, syntax);
    if (remedy != null) {
      throw badValue(value, subject, remedy);
    }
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
      OptionTable table, String key, String spelling, String value, String subject) {
    int status = table.set(spelling, value, prefixes);
    if (status == Status.OK || status == OptionTable.UNKNOWN_KEY) {
      return status == Status.OK;
    }
    throw badValue(value, subject, ValueForms.remedyForRefused(value, tables.syntaxOf(key)));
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

  private IllegalArgumentException badEnvironment(OptionTable table) {
    for (WrittenSetting setting : written.all()) {
      String key = OptionTable.keyOf(setting.name());
      accepts(table, key, spellingIn(table, key), setting.value(), setting.describe());
    }
    return new IllegalArgumentException(
        "one of UCX_"
            + table.prefix
            + "* has a bad value in "
            + written.files()
            + "; UCX's log names it");
  }

  private static IllegalArgumentException badValue(String value, String subject, String remedy) {
    return new IllegalArgumentException(
        Printable.of("'" + value + "' is no value for " + subject + "; " + remedy));
  }

  private static IllegalArgumentException onlyByVariable(String key, String reason) {
    return new IllegalArgumentException(
        "the option " + key + " needs the variable UCX_" + key + ", as " + reason);
  }
}
