package dev.ucxjava.internal.transfer;

import dev.ucxjava.Tags;
import dev.ucxjava.internal.connection.Connection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The managed wire's addressing: see {@link WireFormat}. */
public final class ManagedDialect implements Dialect {

  @Override
  public void checkTag(long tag) {
    if ((tag & ~Tags.MAX_MANAGED) != 0) {
      throw new IllegalArgumentException(
          "tag 0x"
              + Long.toHexString(tag)
              + " has more than the managed wire's 48 bits; the largest is 0xffffffffffff");
    }
  }

  @Override
  public long normalMask(long mask) {
    return mask | ~Tags.MAX_MANAGED;
  }

  @Override
  public void requireControl(String feature) {}

  @Override
  public boolean hasControl() {
    return true;
  }

  @Override
  public @Nullable Connection asSender(@Nullable Connection connection) {
    return connection;
  }

  @Override
  public String describeTag(long tag) {
    return WireFormat.isInternal(tag)
        ? WireFormat.describeInternal(tag)
        : "with tag 0x" + Long.toHexString(tag);
  }

  @Override
  public long frameTag(long list) {
    return WireFormat.frameTag(list);
  }

  @Override
  public int prefixSize(WireFormat.Kind kind) {
    return kind.prefixSize();
  }

  @Override
  public @Nullable Duration fetchTimeout(long size, Duration peerTimeout) {
    return null;
  }
}
