package dev.ucxjava.faults;

import java.util.List;

/** Names whose bytes differ between charsets, or whose case differs between locales. */
final class TagNames {
  static final List<String> ALL = List.of("", "greeting", "TITLE", "grüße", "標籤");

  private TagNames() {}
}
