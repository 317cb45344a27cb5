package dev.ucxjava.netty.examples;

import io.grpc.stub.StreamObserver;
import io.grpc.testing.protobuf.SimpleRequest;
import io.grpc.testing.protobuf.SimpleResponse;
import io.grpc.testing.protobuf.SimpleServiceGrpc;

/** An ordinary gRPC service, which knows nothing of UCX. */
public final class EchoService extends SimpleServiceGrpc.SimpleServiceImplBase {
  @Override
  public void unaryRpc(SimpleRequest request, StreamObserver<SimpleResponse> responses) {
    responses.onNext(echo(request));
    responses.onCompleted();
  }

  @Override
  public StreamObserver<SimpleRequest> bidiStreamingRpc(StreamObserver<SimpleResponse> responses) {
    return new StreamObserver<>() {
      @Override
      public void onNext(SimpleRequest request) {
        responses.onNext(echo(request));
      }

      @Override
      public void onError(Throwable cause) {
        System.out.println("stream ended early: " + cause.getMessage());
      }

      @Override
      public void onCompleted() {
        responses.onCompleted();
      }
    };
  }

  private static SimpleResponse echo(SimpleRequest request) {
    return SimpleResponse.newBuilder().setResponseMessage(request.getRequestMessage()).build();
  }
}
