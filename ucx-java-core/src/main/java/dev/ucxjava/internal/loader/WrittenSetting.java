package dev.ucxjava.internal.loader;

import org.jspecify.annotations.Nullable;

/**
 * A variable or a line of a {@code ucx.conf}, as UCX reads it.
 *
 * @param name with its {@code UCX_}
 * @param line the file and the line's number, or null for a variable
 */
public record WrittenSetting(String name, String value, @Nullable String line) {
  /** Names it in a message. */
  public String describe() {
    return line == null ? "the variable " + name : name + " in " + line;
  }
}
