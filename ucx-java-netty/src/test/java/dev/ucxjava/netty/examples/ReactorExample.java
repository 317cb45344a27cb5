package dev.ucxjava.netty.examples;

import dev.ucxjava.netty.UcxLoopResources;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.netty.resolver.dns.SingletonDnsServerAddressStreamProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.LoopResources;

/**
 * With no argument an echo server, until its input ends. With {@code DNS_PORT URL...}, its client,
 * which asks the name server at that port of this host.
 */
public final class ReactorExample {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);

  private ReactorExample() {}

  public static void main(String[] arguments) throws IOException {
    LoopResources ucx = UcxLoopResources.create();
    HttpServer server = HttpServer.create().runOn(ucx);
    HttpClient client = HttpClient.create().runOn(ucx);
    try {
      if (arguments.length == 0) {
        serve(server);
      } else {
        HttpClient resolving = withNameServer(client, Integer.parseInt(arguments[0]));
        for (int i = 1; i < arguments.length; i++) {
          // The hosts file knows localhost, so the default resolver will do.
          call(arguments[i].contains("//localhost:") ? client : resolving, arguments[i]);
        }
      }
    } finally {
      ucx.disposeLater(Duration.ZERO, TIMEOUT).block();
    }
  }

  private static void serve(HttpServer server) throws IOException {
    DisposableServer bound =
        server
            .host("127.0.0.1")
            .handle((request, response) -> response.send(request.receive().retain()))
            .bindNow();
    System.out.println("port " + bound.port());
    System.in.readAllBytes();
    bound.disposeNow();
  }

  private static void call(HttpClient client, String url) {
    String text = "hello over UCX ".repeat(100_000);
    String echo =
        client
            .post()
            .uri(url)
            .send((_, body) -> body.sendString(Mono.just(text)))
            .responseContent()
            .aggregate()
            .asString()
            .block(TIMEOUT);
    System.out.println(url + (text.equals(echo) ? " has echoed" : " has garbled the text"));
  }

  private static HttpClient withNameServer(HttpClient client, int port) {
    var servers =
        new SingletonDnsServerAddressStreamProvider(new InetSocketAddress("127.0.0.1", port));
    return client.resolver(
        spec ->
            spec.searchDomains(List.of())
                .bindAddressSupplier(() -> new InetSocketAddress("127.0.0.1", 0))
                .dnsAddressResolverGroupProvider(
                    builder -> new DnsAddressResolverGroup(builder.nameServerProvider(servers))));
  }
}
