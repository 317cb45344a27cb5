package dev.ucxjava.netty.examples;

import dev.ucxjava.netty.UcxVertxTransport;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.RequestOptions;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * With no argument an echo server, until its input ends. With {@code DNS_PORT URL...}, its client,
 * which asks the name server at that port of this host.
 */
public final class VertxExample {
  private VertxExample() {}

  public static void main(String[] arguments) throws IOException, TimeoutException {
    VertxOptions options = new VertxOptions();
    if (arguments.length > 0) {
      options
          .getAddressResolverOptions()
          .addServer("127.0.0.1:" + arguments[0])
          .setSearchDomains(List.of());
    }
    Vertx vertx = Vertx.builder().with(options).withTransport(UcxVertxTransport.create()).build();
    try {
      if (arguments.length == 0) {
        serve(vertx);
      } else {
        HttpClient client = vertx.createHttpClient();
        for (int i = 1; i < arguments.length; i++) {
          call(client, arguments[i]);
        }
      }
    } finally {
      vertx.close().await(20, TimeUnit.SECONDS);
    }
  }

  private static void serve(Vertx vertx) throws IOException {
    HttpServer server =
        vertx
            .createHttpServer()
            .requestHandler(request -> request.body().onSuccess(request.response()::end))
            .listen(0, "127.0.0.1")
            .await();
    System.out.println("port " + server.actualPort());
    System.in.readAllBytes();
  }

  private static void call(HttpClient client, String url) throws TimeoutException {
    String text = "hello over UCX ".repeat(100_000);
    String echo =
        client
            .request(new RequestOptions().setMethod(HttpMethod.POST).setAbsoluteURI(url))
            .compose(request -> request.send(text).compose(HttpClientResponse::body))
            .await(20, TimeUnit.SECONDS)
            .toString();
    System.out.println(url + (text.equals(echo) ? " has echoed" : " has garbled the text"));
  }
}
