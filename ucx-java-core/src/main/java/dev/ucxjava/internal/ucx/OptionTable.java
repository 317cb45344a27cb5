package dev.ucxjava.internal.ucx;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.ucxjava.internal.bindings.ucp.Ucp;
import dev.ucxjava.internal.bindings.ucp.ucs_config_global_list_entry;
import dev.ucxjava.internal.bindings.ucp.ucs_list_link;
import dev.ucxjava.internal.bindings.uct.Uct;
import dev.ucxjava.internal.os.NativeMemory;
import dev.ucxjava.internal.os.PrintedText;
import dev.ucxjava.internal.ucx.abi.Status;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One of UCX's tables of options, with a scratch copy of its values on which settings can be tried.
 * UCP itself applies a transport's settings late, and ignores those that fail.
 */
final class OptionTable implements AutoCloseable {
  /** Whose options these are, in the order in which UCP offers them a setting. */
  enum Scope {
    UCP,
    PROCESS,
    /** Acted on as UCX is loaded. */
    LOAD_TIME,
    TRANSPORT
  }

  static final int UNKNOWN_KEY = Ucp.UCS_ERR_NO_ELEM();

  private static final String VARIABLE_PREFIX = "UCX_";
  private static final String INHERITS = "# inherits:";

  final Scope scope;

  /** What starts the keys of this table, such as {@code TCP_}. */
  final String prefix;

  private final Arena arena;
  private final MemorySegment fields;
  private final MemorySegment nativePrefix;
  private final MemorySegment scratch;
  private @Nullable String manual;

  private OptionTable(MemorySegment entry, Arena arena) {
    this.arena = arena;
    this.scope = scopeOf(NativeMemory.getString(ucs_config_global_list_entry.name(entry)));
    this.fields = ucs_config_global_list_entry.table(entry);
    this.nativePrefix = ucs_config_global_list_entry.prefix(entry);
    this.prefix = nativePrefix.address() == 0 ? "" : NativeMemory.getString(nativePrefix);
    this.scratch = arena.allocate(ucs_config_global_list_entry.size(entry), Long.BYTES);
    Status.check(
        "reading UCX's default options", Ucp.ucs_config_parser_set_default_values(scratch, fields));
  }

  /** Every table, each holding UCX's defaults. Close them before the arena. */
  static List<OptionTable> all(Arena arena) {
    loadTransports(arena);
    List<OptionTable> tables = new ArrayList<>();
    long head = Ucp.ucs_config_global_list().address();
    for (long link = next(head); link != head; link = next(link)) {
      // An old UCX's entry is shorter than this, but has the fields that are read.
      MemorySegment entry =
          NativeMemory.ALL.asSlice(
              link - ucs_config_global_list_entry.list$offset(),
              ucs_config_global_list_entry.sizeof());
      if (ucs_config_global_list_entry.table(entry).address() != 0) {
        tables.add(new OptionTable(entry, arena));
      }
    }
    return tables;
  }

  static String keyOf(String variable) {
    return variable.substring(VARIABLE_PREFIX.length());
  }

  /** The values that variables and {@code ucx.conf} give. A table with a bad one is left out. */
  static Map<String, String> fromEnvironment(Arena arena) {
    MemorySegment variablePrefix = arena.allocateFrom(VARIABLE_PREFIX);
    return parse(
        PrintedText.of(
            stream ->
                Ucp.ucs_config_parser_print_all_opts(
                    stream,
                    variablePrefix,
                    Ucp.UCS_CONFIG_PRINT_CONFIG(),
                    Ucp.ucs_config_global_list(),
                    NULL)));
  }

  /**
   * Whether this UCX matches keys together with their table's prefix. It gained that with a fifth
   * parameter; without one it reads this call as the setting of an unknown key. For the table of
   * the process.
   */
  boolean probePrefixes() {
    return setValue(text("PROBE_"), text("PROBE_LOG_LEVEL"), text("warn")) == Status.OK;
  }

  /** Sets a scratch value just as UCP would, and returns the status. */
  int set(String key, String value, boolean prefixes) {
    return prefixes
        ? setValue(nativePrefix, text(key), text(value))
        : setValue(text(key), text(value), NULL);
  }

  /** The scratch values by their full keys. */
  Map<String, String> values() {
    return parse(print(Ucp.UCS_CONFIG_PRINT_CONFIG()));
  }

  /**
   * How the values of that key are written, in UCX's words, or null if this table has no such key.
   * It may be a shared, former or deprecated name.
   */
  @Nullable String syntaxOf(String key) {
    String name = VARIABLE_PREFIX + key;
    String text = manual();
    int at = Math.max(text.indexOf('\n' + name + '='), text.indexOf('\n' + name + " (deprecated)"));
    for (int line = text.indexOf(INHERITS);
        at < 0 && line >= 0;
        line = text.indexOf(INHERITS, line + 1)) {
      if ((text.substring(line, text.indexOf('\n', line)) + ',').contains(' ' + name + ',')) {
        at = line;
      }
    }
    return at < 0 ? null : lineBefore(at, "# syntax:");
  }

  /** The keys that set this one together with other transports', the most specific first. */
  List<String> sharedNamesOf(String key) {
    String names =
        lineBefore(manual().indexOf('\n' + VARIABLE_PREFIX + key + '='), INHERITS)
            .replace(VARIABLE_PREFIX, "");
    return names.isEmpty() ? List.of() : List.of(names.split(", ", -1));
  }

  @Override
  public void close() {
    Ucp.ucs_config_parser_release_opts(scratch, fields);
  }

  private int setValue(MemorySegment third, MemorySegment fourth, MemorySegment fifth) {
    return Ucp.ucs_config_parser_set_value(scratch, fields, third, fourth, fifth);
  }

  /** What follows the label in the manual's paragraph that goes on at {@code end}, or "". */
  private String lineBefore(int end, String label) {
    String text = manual();
    int start = text.lastIndexOf(label, end);
    return start <= text.lastIndexOf("\n\n", end)
        ? ""
        : text.substring(start + label.length(), text.indexOf('\n', start)).strip();
  }

  private String manual() {
    if (manual == null) {
      manual =
          print(
              Ucp.UCS_CONFIG_PRINT_CONFIG()
                  | Ucp.UCS_CONFIG_PRINT_DOC()
                  | Ucp.UCS_CONFIG_PRINT_HIDDEN());
    }
    return manual;
  }

  private String print(int flags) {
    return PrintedText.of(
        stream ->
            Ucp.ucs_config_parser_print_opts(
                stream,
                text(""),
                scratch,
                fields,
                nativePrefix,
                text(VARIABLE_PREFIX),
                flags,
                NULL));
  }

  private MemorySegment text(String text) {
    return arena.allocateFrom(text);
  }

  private static Map<String, String> parse(String printed) {
    Map<String, String> values = new LinkedHashMap<>();
    for (String line : printed.split("\n", -1)) {
      int equals = line.indexOf('=');
      if (line.startsWith(VARIABLE_PREFIX) && equals > 0) {
        values.put(line.substring(VARIABLE_PREFIX.length(), equals), line.substring(equals + 1));
      }
    }
    return values;
  }

  private static Scope scopeOf(String title) {
    return switch (title) {
      case "UCP context" -> Scope.UCP;
      case "UCS global" -> Scope.PROCESS;
      case "UCS global (runtime read-only)", "UCM" -> Scope.LOAD_TIME;
      default -> Scope.TRANSPORT;
    };
  }

  private static long next(long link) {
    return NativeMemory.getLong(link + ucs_list_link.next$offset());
  }

  /** A module adds its tables as it is loaded. */
  private static void loadTransports(Arena arena) {
    MemorySegment list = arena.allocate(ADDRESS);
    Status.check(
        "loading UCX's transports", Uct.uct_query_components(list, arena.allocate(JAVA_INT)));
    Uct.uct_release_component_list(list.get(ADDRESS, 0));
  }
}
