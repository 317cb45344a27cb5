package dev.ucxjava.netty;

import static dev.ucxjava.testing.Waits.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Netty's NIO channels, and so its DNS resolver, on our loops. */
class NioChannelsTest extends ChannelFixture {
  @BeforeEach
  void makeLoops() {
    loops = new Loops(Route.SHARED_MEMORY);
  }

  @ParameterizedTest
  @ValueSource(strings = {MockDns.NAME, MockDns.TCP_NAME})
  void aClientConnectsByName(String name) throws IOException {
    bind(loops.server().childHandler(atChild));
    int port = ((InetSocketAddress) server.localAddress()).getPort();
    try (MockDns dns = MockDns.start()) {
      DnsNameResolverBuilder resolver =
          new DnsNameResolverBuilder()
              .datagramChannelType(NioDatagramChannel.class)
              .socketChannelType(NioSocketChannel.class);
      resolver
          .nameServerProvider(new SingletonDnsServerAddressStreamProvider(dns.address()))
          .localAddress(Pair.ANY_PORT)
          .searchDomains(List.of());
      Bootstrap bootstrap = loops.client().handler(atClient);
      bootstrap.resolver(new DnsAddressResolverGroup(resolver));
      done(bootstrap.connect(name, port)).writeAndFlush(directPattern(100));
      atChild.expectPattern(100);
    }
  }

  @Test
  void aStreamWaitsForRoomAndSurvivesMovesBetweenLoops() throws IOException {
    int size = 16 << 20;
    try (ServerSocket listener = new ServerSocket(0, 1, Pair.ANY_PORT.getAddress())) {
      Channel channel = done(nio(NioSocketChannel.class).connect(listener.getLocalSocketAddress()));
      try (Socket peer = listener.accept()) {
        peer.setSoTimeout(30_000);
        for (int i = 0; i < 50; i++) {
          done(channel.deregister());
          done((i % 3 == 0 ? loops.parent : loops.clients).register(channel));
        }
        // From the loop, so that the old key is still there.
        channel
            .deregister()
            .addListener(
                _ ->
                    loops
                        .clients
                        .register(channel)
                        .addListener(_ -> channel.writeAndFlush(directPattern(size))));
        assertThat(peer.getInputStream().readNBytes(size)).isEqualTo(pattern(size));
      }
      done(channel.closeFuture());
    }
  }

  @Test
  void aClosedChannelFreesItsPortWhileTheLoopIsIdle() {
    Channel channel = done(nio(NioDatagramChannel.class).bind(Pair.ANY_PORT));
    SocketAddress address = channel.localAddress();
    assertThat(isFree(address)).isFalse();
    done(channel.close());
    until("the port is free", () -> isFree(address));
  }

  @Test
  void shuttingDownClosesTheChannelsAndEndsTheWatcher() {
    Channel channel = done(nio(NioDatagramChannel.class).bind(Pair.ANY_PORT));
    String loop =
        loops.clients.submit(() -> Thread.currentThread().getName()).syncUninterruptibly().getNow();
    Thread watcher =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().equals(loop + "-nio"))
            .findAny()
            .orElseThrow();
    Loops.shutDown(loops.clients);
    assertThat(channel.isOpen()).isFalse();
    until("the watcher ends", () -> !watcher.isAlive());
  }

  private Bootstrap nio(Class<? extends Channel> type) {
    return new Bootstrap()
        .group(loops.clients)
        .channel(type)
        .handler(new ChannelInboundHandlerAdapter());
  }

  private static boolean isFree(SocketAddress address) {
    try (DatagramSocket _ = new DatagramSocket(address)) {
      return true;
    } catch (BindException _) {
      return false;
    } catch (SocketException e) {
      throw new AssertionError(e);
    }
  }
}
