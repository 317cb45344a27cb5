package dev.ucxjava.netty;

import static io.netty.channel.ChannelOption.SO_BACKLOG;
import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.netty.channel.ChannelOption.SO_REUSEADDR;

import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.MessageSizeEstimator;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.ServerChannelRecvByteBufAllocator;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.util.Map;

/** A server socket's options. Its children start out with its receive buffer's size. */
final class UcxServerSocketChannelConfig extends DefaultChannelConfig
    implements ServerSocketChannelConfig {
  private static final Map<ChannelOption<?>, Object> DEFAULTS =
      Map.of(SO_BACKLOG, 128, SO_RCVBUF, 1 << 20, SO_REUSEADDR, true);

  private final SocketOptions options = new SocketOptions(DEFAULTS);

  UcxServerSocketChannelConfig(UcxServerSocketChannel channel) {
    super(channel, new ServerChannelRecvByteBufAllocator());
  }

  @Override
  protected void autoReadCleared() {
    ((UcxServerSocketChannel) channel).autoReadCleared();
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
  public int getBacklog() {
    return options.get(SO_BACKLOG);
  }

  @Override
  public ServerSocketChannelConfig setBacklog(int value) {
    options.set(SO_BACKLOG, value);
    return this;
  }

  @Override
  public int getReceiveBufferSize() {
    return options.get(SO_RCVBUF);
  }

  @Override
  public ServerSocketChannelConfig setReceiveBufferSize(int value) {
    options.set(SO_RCVBUF, value);
    return this;
  }

  @Override
  public boolean isReuseAddress() {
    return options.get(SO_REUSEADDR);
  }

  @Override
  public ServerSocketChannelConfig setReuseAddress(boolean value) {
    options.set(SO_REUSEADDR, value);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setPerformancePreferences(
      int connectionTime, int latency, int bandwidth) {
    return this;
  }

  // The interface narrows the return types of these.

  @Override
  public ServerSocketChannelConfig setConnectTimeoutMillis(int millis) {
    super.setConnectTimeoutMillis(millis);
    return this;
  }

  @Override
  @Deprecated
  public ServerSocketChannelConfig setMaxMessagesPerRead(int count) {
    super.setMaxMessagesPerRead(count);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setWriteSpinCount(int count) {
    super.setWriteSpinCount(count);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setAllocator(ByteBufAllocator allocator) {
    super.setAllocator(allocator);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setRecvByteBufAllocator(RecvByteBufAllocator allocator) {
    super.setRecvByteBufAllocator(allocator);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setAutoRead(boolean autoRead) {
    super.setAutoRead(autoRead);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setMessageSizeEstimator(MessageSizeEstimator estimator) {
    super.setMessageSizeEstimator(estimator);
    return this;
  }

  @Override
  public ServerSocketChannelConfig setWriteBufferWaterMark(WriteBufferWaterMark mark) {
    super.setWriteBufferWaterMark(mark);
    return this;
  }

  @Override
  @Deprecated
  public ServerSocketChannelConfig setWriteBufferHighWaterMark(int bytes) {
    super.setWriteBufferHighWaterMark(bytes);
    return this;
  }

  @Override
  @Deprecated
  public ServerSocketChannelConfig setWriteBufferLowWaterMark(int bytes) {
    super.setWriteBufferLowWaterMark(bytes);
    return this;
  }
}
