package dev.ucxjava.netty.comparison;

import dev.ucxjava.netty.UcxIoHandler;
import dev.ucxjava.netty.UcxServerSocketChannel;
import dev.ucxjava.netty.UcxSocketChannel;
import dev.ucxjava.testing.Route;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SelectStrategy;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;

/** The transports that are compared. */
enum Stack {
  EPOLL,
  /** Never sleeps, which shows how much of UCX's lead comes from spinning alone. */
  EPOLL_SPINNING,
  /** Both sides on one core, where waking the other costs no interrupt. */
  EPOLL_ONE_CORE,
  UCX,
  UCX_OVER_SOCKET,
  UCX_OVER_TCP;

  EventLoopGroup newLoop() {
    return new MultiThreadIoEventLoopGroup(
        1,
        switch (this) {
          case EPOLL, EPOLL_ONE_CORE -> EpollIoHandler.newFactory();
          case EPOLL_SPINNING ->
              EpollIoHandler.newFactory(
                  0, () -> (poll, hasTasks) -> hasTasks ? poll.get() : SelectStrategy.BUSY_WAIT);
          case UCX -> UcxIoHandler.newFactory();
          case UCX_OVER_SOCKET -> UcxIoHandler.newFactory(Route.SOCKET.context());
          case UCX_OVER_TCP -> UcxIoHandler.newFactory(Route.TCP.context());
        });
  }

  Class<? extends Channel> channel() {
    return isUcx() ? UcxSocketChannel.class : EpollSocketChannel.class;
  }

  Class<? extends ServerChannel> serverChannel() {
    return isUcx() ? UcxServerSocketChannel.class : EpollServerSocketChannel.class;
  }

  boolean isUcx() {
    return this == UCX || this == UCX_OVER_SOCKET || this == UCX_OVER_TCP;
  }
}
