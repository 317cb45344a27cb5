package dev.ucxjava.netty;

import static io.netty.channel.ChannelOption.ALLOW_HALF_CLOSURE;
import static io.netty.channel.ChannelOption.IP_TOS;
import static io.netty.channel.ChannelOption.SO_KEEPALIVE;
import static io.netty.channel.ChannelOption.SO_LINGER;
import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.netty.channel.ChannelOption.SO_REUSEADDR;
import static io.netty.channel.ChannelOption.SO_SNDBUF;
import static io.netty.channel.ChannelOption.TCP_NODELAY;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.SocketChannelConfig;
import java.time.Duration;
import java.util.Map;

/** A socket's options. Those that only mean something to TCP are kept, and have no effect. */
final class UcxSocketChannelConfig extends DefaultChannelConfig implements SocketChannelConfig {
  private static final Duration USUAL_LINGER = Duration.ofMinutes(1);

  private static final Map<ChannelOption<?>, Object> DEFAULTS =
      Map.of(
          ALLOW_HALF_CLOSURE,
          false,
          SO_LINGER,
          -1,
          SO_SNDBUF,
          2 << 20,
          SO_RCVBUF,
          1 << 20,
          TCP_NODELAY,
          true,
          SO_KEEPALIVE,
          true,
          SO_REUSEADDR,
          true,
          IP_TOS,
          0);

  private final SocketOptions options = new SocketOptions(DEFAULTS);

  UcxSocketChannelConfig(UcxSocketChannel channel) {
    // A chunk's size is known before it is fetched, so there is nothing to adapt to.
    super(channel, new FixedRecvByteBufAllocator(Chunks.MOST_BYTES));
  }

  /** How long a close waits for the peer to take what was written. */
  Duration lingerTime() {
    int seconds = getSoLinger();
    return seconds < 0 ? USUAL_LINGER : Duration.ofSeconds(seconds);
  }

  @Override
  protected void autoReadCleared() {
    ((UcxSocketChannel) channel).autoReadCleared();
  }

  @Override
  public Map<ChannelOption<?>, Object> getOptions() {
    return options.addTo(super.getOptions());
  }

  @Override
  public <T> T getOption(ChannelOption<T> option) {
    return options.has(option) ? options.get(option) : super.getOption(option);
  }

  @Override
  public <T> boolean setOption(ChannelOption<T> option, T value) {
    if (!options.has(option)) {
      return super.setOption(option, value);
    }
    options.set(option, value);
    return true;
  }

  @Override
  public boolean isAllowHalfClosure() {
    return options.get(ALLOW_HALF_CLOSURE);
  }

  @Override
  public SocketChannelConfig setAllowHalfClosure(boolean value) {
    options.set(ALLOW_HALF_CLOSURE, value);
    return this;
  }

  @Override
  public int getSoLinger() {
    return options.get(SO_LINGER);
  }

  @Override
  public SocketChannelConfig setSoLinger(int value) {
    options.set(SO_LINGER, value);
    return this;
  }

  @Override
  public int getSendBufferSize() {
    return options.get(SO_SNDBUF);
  }

  @Override
  public SocketChannelConfig setSendBufferSize(int value) {
    options.set(SO_SNDBUF, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return options.get(SO_RCVBUF);
  }

  @Override
  public SocketChannelConfig setReceiveBufferSize(int value) {
    options.set(SO_RCVBUF, value);
    return this;
  }

  @Override
  public boolean isTcpNoDelay() {
    return options.get(TCP_NODELAY);
  }

  @Override
  public SocketChannelConfig setTcpNoDelay(boolean value) {
    options.set(TCP_NODELAY, value);
    return this;
  }

  @Override
  public boolean isKeepAlive() {
    return options.get(SO_KEEPALIVE);
  }

  @Override
  public SocketChannelConfig setKeepAlive(boolean value) {
    options.set(SO_KEEPALIVE, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return options.get(SO_REUSEADDR);
  }

  @Override
  public SocketChannelConfig setReuseAddress(boolean value) {
    options.set(SO_REUSEADDR, value);
    return this;
  }

  @Override
  public int getTrafficClass() {
    return options.get(IP_TOS);
  }

  @Override
  public SocketChannelConfig setTrafficClass(int value) {
    options.set(IP_TOS, value);
    return this;
  }

  @Override
  public SocketChannelConfig setPerformancePreferences(
      int connectionTime, int latency, int bandwidth) {
    return this;
  }

  // The interface narrows the return types of these.

  @Override
  public SocketChannelConfig setConnectTimeoutMillis(int millis) {
    super.setConnectTimeoutMillis(millis);
    return this;
  }

  @Override
  @Deprecated
  public SocketChannelConfig setMaxMessagesPerRead(int count) {
    super.setMaxMessagesPerRead(count);
    return this;
  }

  @Override
  public SocketChannelConfig setWriteSpinCount(int count) {
    super.setWriteSpinCount(count);
    return this;
  }

  @Override
  public SocketChannelConfig setAllocator(ByteBufAllocator allocator) {
    super.setAllocator(allocator);
    return this;
  }

  @Override
  public SocketChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator allocator) {
    super.setRecvByteBufAllocator(allocator);
    return this;
  }

  @Override
  public SocketChannelConfig setAutoRead(boolean autoRead) {
    super.setAutoRead(autoRead);
    return this;
  }

  @Override
  public SocketChannelConfig setMessageSizeEstimator(MessageSizeEstimator estimator) {
    super.setMessageSizeEstimator(estimator);
    return this;
  }

  @Override
  public SocketChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark mark) {
    super.setWriteBufferWaterMark(mark);
    return this;
  }

  @Override
  public SocketChannelConfig setAutoClose(boolean autoClose) {
    super.setAutoClose(autoClose);
    return this;
  }
}
