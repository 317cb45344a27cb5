package dev.ucxjava.netty;

import io.netty.channel.ChannelOption;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The options that other transports keep in the kernel's socket. For any thread. */
final class SocketOptions {
  private static final Set<ChannelOption<?>> SIZES =
      Set.of(ChannelOption.SO_SNDBUF, ChannelOption.SO_RCVBUF);

  private final Map<ChannelOption<?>, Object> values;

  SocketOptions(Map<ChannelOption<?>, Object> defaults) {
    this.values = new ConcurrentHashMap<>(defaults);
  }

  boolean has(ChannelOption<?> option) {
    return values.containsKey(option);
  }

  @SuppressWarnings("unchecked")
  <T> T get(ChannelOption<T> option) {
    return (T) Objects.requireNonNull(values.get(option));
  }

  <T> void set(ChannelOption<T> option, T value) {
    option.validate(value);
    if (SIZES.contains(option) && value instanceof Integer bytes && bytes < 1) {
      throw new IllegalArgumentException(option + " must be positive, but is " + bytes);
    }
    values.put(option, value);
  }

  Map<ChannelOption<?>, Object> addTo(Map<ChannelOption<?>, Object> others) {
    others.putAll(values);
    return others;
  }
}
