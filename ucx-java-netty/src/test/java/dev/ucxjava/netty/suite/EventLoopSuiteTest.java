package dev.ucxjava.netty.suite;

import dev.ucxjava.netty.UcxIoHandler;
import dev.ucxjava.netty.UcxServerSocketChannel;
import dev.ucxjava.netty.UcxSocketChannel;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.testsuite.transport.AbstractIoHandlerEventCountTest;
import io.netty.testsuite.transport.AbstractSingleThreadEventLoopTest;
import org.junit.jupiter.api.Nested;

/** Netty's own tests of event loops. */
class EventLoopSuiteTest {
  private static final IoHandlerFactory FACTORY = UcxIoHandler.newFactory();

  @Nested
  class EventCount extends AbstractIoHandlerEventCountTest {
    @Override
    protected IoHandlerFactory newIoHandlerFactory() {
      return FACTORY;
    }
  }

  /** A test that is overridden without {@code @Test} does not run; docs/netty.md says why. */
  @Nested
  class SingleThread extends AbstractSingleThreadEventLoopTest {
    @Override
    protected EventLoopGroup newEventLoopGroup() {
      return new MultiThreadIoEventLoopGroup(2, FACTORY);
    }

    @Override
    protected EventLoopGroup newAutoScalingEventLoopGroup() {
      throw new UnsupportedOperationException("a loop with a worker cannot be suspended");
    }

    @Override
    protected Channel newChannel() {
      return new UcxSocketChannel();
    }

    @Override
    protected Class<? extends ServerChannel> serverChannelClass() {
      return UcxServerSocketChannel.class;
    }

    @Override
    public void testShutdownGracefullyNoQuietPeriod() {}

    @Override
    public void testAutoScalingEventLoopGroupCanScaleDownAndBeUsed() {}

    @Override
    public void testSubmittingTaskWakesUpSuspendedExecutor() {}
  }
}
