package dev.ucxjava.internal.transfer;

import dev.ucxjava.internal.connection.Connection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The plain wire's addressing: tags, ids and headers go as the user gave them. */
public final class PlainDialect implements Dialect {
  /** A fetch gets as long as it would take at 1 MB/s. */
  private static final long NANOS_PER_BYTE = 1000;

  @Override
  public void checkTag(long tag) {}

  @Override
  public long normalMask(long mask) {
    return mask;
  }

  @Override
  public void requireControl(String feature) {
    throw new UnsupportedOperationException(
        feature + " needs the managed wire, and this worker uses the plain one");
  }

  @Override
  public boolean hasControl() {
    return false;
  }

  @Override
  public @Nullable Connection asSender(@Nullable Connection connection) {
    return null;
  }

  @Override
  public String describeTag(long tag) {
    return "with tag 0x" + Long.toHexString(tag);
  }

  @Override
  public long frameTag(long list) {
    return list;
  }

  @Override
  public int prefixSize(WireFormat.Kind kind) {
    return 0;
  }

  /** UCX never ends the receive of an eager message whose sender died halfway, so we must. */
  @Override
  public Duration fetchTimeout(long size, Duration peerTimeout) {
    return peerTimeout.plusNanos(size * NANOS_PER_BYTE);
  }
}
