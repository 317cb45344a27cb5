package dev.ucxjava;

import java.util.List;

/**
 * The options in force in a context: those that {@code ucx_info -c} lists, in that order.
 *
 * @param options every option of UCP, of the transports that are installed and of the process
 */
public record Configuration(List<Option> options) {
  /** Who gave an option its value. Each overrules those before it. */
  public enum Source {
    /** It has UCX's built-in default. */
    UCX,
    /** One of this library's defaults. */
    LIBRARY,
    /** A {@code UCX_} variable or a {@code ucx.conf} file. */
    ENVIRONMENT,
    /** {@link Context.Builder#option}. */
    CODE
  }

  /**
   * One option. Values are spelt as UCX prints them, so {@code 64k} reads back as {@code 64K}.
   *
   * @param key its name, without {@code UCX_}
   * @param value the value in force
   * @param ucxDefault UCX's built-in value
   * @param source the last one to change the value
   */
  public record Option(String key, String value, String ucxDefault, Source source) {
    @Override
    public String toString() {
      return key + "=" + value;
    }
  }

  /** Keeps a copy of the list. */
  public Configuration {
    options = List.copyOf(options);
  }

  /**
   * The option with that name, with or without {@code UCX_}.
   *
   * @throws IllegalArgumentException if this UCX lists none
   */
  public Option option(String key) {
    for (Option option : options) {
      if (key.equals(option.key()) || key.equals("UCX_" + option.key())) {
        return option;
      }
    }
    throw new IllegalArgumentException("this UCX lists no option " + key);
  }

  /** The options whose value differs from UCX's built-in default. */
  public List<Option> changed() {
    return options.stream().filter(option -> !option.value().equals(option.ucxDefault())).toList();
  }
}
