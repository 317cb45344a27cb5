package dev.ucxjava.netty;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.ChildProcess;
import dev.ucxjava.testing.Pair;
import dev.ucxjava.testing.Route;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Programs whose builds have chosen other jars than this one. */
class ClassPathTest {
  @Test
  void netty41IsNamedAsTheCause() {
    String classPath = "target/old-netty/*:" + without("netty-");
    assertThat(ChildProcess.java(OldNettyUser.class).jvmOptions("-cp", classPath).run().lines())
        .hasSize(4)
        .allMatch(line -> line.contains("needs Netty 4.2, but found netty-transport 4.1."));
  }

  @Test
  void reactorAndVertxAreOptional() {
    String classPath = without("reactor-|reactive-|vertx-|netty-resolver-dns|netty-handler");
    assertThat(ChildProcess.java(PlainUser.class).jvmOptions("-cp", classPath).run())
        .contains("active: true");
  }

  private static String without(String jars) {
    return Stream.of(System.getProperty("java.class.path").split(":"))
        .filter(Pattern.compile("/(" + jars + ")[^/]*\\.jar").asPredicate().negate())
        .collect(joining(":"));
  }

  static final class OldNettyUser {
    private OldNettyUser() {}

    public static void main(String[] arguments) {
      for (Runnable use :
          List.<Runnable>of(
              () -> new UcxSocketChannel(),
              () -> new UcxServerSocketChannel(),
              () -> UcxLoopResources.create(),
              () -> UcxVertxTransport.create())) {
        try {
          use.run();
        } catch (IllegalStateException e) {
          System.out.println(e.getMessage());
        }
      }
    }
  }

  static final class PlainUser {
    private PlainUser() {}

    public static void main(String[] arguments) throws InterruptedException {
      try (Loops loops = new Loops(Route.SOCKET)) {
        var server = loops.server().childHandler(new ChannelInboundHandlerAdapter());
        var address = server.bind(Pair.ANY_PORT).sync().channel().localAddress();
        var client = loops.client().handler(new ChannelInboundHandlerAdapter());
        System.out.println("active: " + client.connect(address).sync().channel().isActive());
      }
    }
  }
}
