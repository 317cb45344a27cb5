package dev.ucxjava.ucxx;

/** The library that a Python peer uses. The two cannot talk to each other. */
public enum Dialect {
  /** UCXX, which is imported as {@code ucxx}. */
  UCXX("UCXX"),

  /** UCX-Py, its predecessor, which is imported as {@code ucp}. */
  UCX_PY("UCX-Py");

  private final String title;

  Dialect(String title) {
    this.title = title;
  }

  /** The library's own spelling of its name. */
  @Override
  public String toString() {
    return title;
  }
}
