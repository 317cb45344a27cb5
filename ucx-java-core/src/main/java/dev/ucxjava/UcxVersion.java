package dev.ucxjava;

/**
 * A version of the native UCX library.
 *
 * @param major the 1 of 1.22.0
 * @param minor the 22 of 1.22.0
 * @param release the 0 of 1.22.0
 */
public record UcxVersion(int major, int minor, int release) implements Comparable<UcxVersion> {
  /** Tells whether this is version {@code major.minor} or a later one. */
  public boolean atLeast(int major, int minor) {
    return compareTo(new UcxVersion(major, minor, 0)) >= 0;
  }

  @Override
  public int compareTo(UcxVersion other) {
    if (major != other.major) {
      return Integer.compare(major, other.major);
    }
    return minor != other.minor
        ? Integer.compare(minor, other.minor)
        : Integer.compare(release, other.release);
  }

  @Override
  public String toString() {
    return major + "." + minor + "." + release;
  }
}
