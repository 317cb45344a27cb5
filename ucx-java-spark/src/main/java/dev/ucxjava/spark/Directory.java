package dev.ucxjava.spark;

import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.RpcAddress;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.rpc.ThreadSafeRpcEndpoint;
import org.apache.spark.util.RpcUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.PartialFunction;
import scala.Tuple2;
import scala.jdk.javaapi.FutureConverters;
import scala.jdk.javaapi.OptionConverters;
import scala.reflect.ClassTag;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * The driver's list of the living executors' addresses. Spark passes it one message at a time.
 *
 * <p>An executor's id asks for its address. Paired with an address it publishes that, and paired
 * with a text it tells why the executor has none. The messages are made of the JDK's and Scala's
 * types, as Spark's RPC cannot load a class that came with {@code --jars}.
 */
final class Directory implements ThreadSafeRpcEndpoint {
  private static final String NAME = "UcxShuffleDirectory";
  private static final Logger log = LoggerFactory.getLogger(Directory.class);

  private final RpcEnv rpcEnv;
  private final Map<String, Object> addressOfExecutor = new HashMap<>();
  private final Map<RpcAddress, String> executorOfConnection = new HashMap<>();

  private Directory(RpcEnv rpcEnv) {
    this.rpcEnv = rpcEnv;
  }

  /** Opens the directory; it ends with the driver's RPC. */
  static void open(RpcEnv rpcEnv) {
    rpcEnv.setupEndpoint(NAME, new Directory(rpcEnv));
  }

  @Override
  public RpcEnv rpcEnv() {
    return rpcEnv;
  }

  @Override
  public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext call) {
    return new AbstractPartialFunction<>() {
      @Override
      public boolean isDefinedAt(Object message) {
        return message instanceof String || message instanceof Tuple2;
      }

      @Override
      public BoxedUnit apply(Object message) {
        if (message instanceof Tuple2<?, ?> entry) {
          note((String) entry._1(), entry._2(), call.senderAddress());
          call.reply(true);
        } else {
          call.reply(Option.apply(addressOfExecutor.get((String) message)));
        }
        return BoxedUnit.UNIT;
      }
    };
  }

  /** The scheduler takes an executor for lost on the same event. */
  @Override
  public void onDisconnected(RpcAddress connection) {
    addressOfExecutor.remove(executorOfConnection.remove(connection));
  }

  private void note(String executorId, Object outcome, RpcAddress connection) {
    if (outcome instanceof String reason) {
      log.error("Executor {} cannot shuffle over UCX: {}", executorId, reason);
    } else {
      addressOfExecutor.put(executorId, outcome);
      executorOfConnection.put(connection, executorId);
    }
  }

  /** An executor's way to the directory. For any thread. */
  static final class Client {
    private final RpcEndpointRef directory;

    Client(SparkEnv env) {
      directory = RpcUtils.makeDriverRef(NAME, env.conf(), env.rpcEnv());
    }

    void publish(String executorId, ServerAddress address) {
      tell(executorId, new Tuple2<>(address.socket(), address.key()));
    }

    /** Spark itself would leave the cause in the log of an executor that is gone. */
    void reportFailure(String executorId, RuntimeException failure) {
      try {
        tell(executorId, failure.toString());
      } catch (Exception e) {
        failure.addSuppressed(e);
      }
    }

    /** Ends empty if the executor is gone, and fails after {@code spark.rpc.askTimeout}. */
    CompletableFuture<Optional<ServerAddress>> find(String executorId) {
      ClassTag<Option<Tuple2<InetSocketAddress, UUID>>> answer = ClassTag.apply(Option.class);
      return FutureConverters.asJava(directory.ask(executorId, answer))
          .toCompletableFuture()
          .thenApply(OptionConverters::toJava)
          .thenApply(found -> found.map(pair -> new ServerAddress(pair._1(), pair._2())));
    }

    private void tell(String executorId, Object outcome) {
      directory.askSync(new Tuple2<>(executorId, outcome), ClassTag.apply(Boolean.class));
    }
  }
}
