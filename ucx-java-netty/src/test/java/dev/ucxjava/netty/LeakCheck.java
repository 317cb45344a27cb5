package dev.ucxjava.netty;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ucxjava.testing.Waits;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test class after which Netty's leak detection, at its paranoid level, has a report. */
public final class LeakCheck implements AfterAllCallback {
  private static final List<String> REPORTS = new CopyOnWriteArrayList<>();

  /** The build names this as Netty's detector. */
  public static final class Detector<T> extends ResourceLeakDetector<T> {
    public Detector(Class<?> type, int samplingInterval) {
      super(type, samplingInterval);
    }

    /** Netty insists on this older form too. */
    public Detector(Class<?> type, int samplingInterval, long maxActive) {
      this(type, samplingInterval);
    }

    @Override
    protected void reportTracedLeak(String type, String records) {
      REPORTS.add(type + records);
    }

    @Override
    protected void reportUntracedLeak(String type) {
      REPORTS.add(type);
    }
  }

  /** A leak made on purpose shows that detection works, and that the collector has been by. */
  @Override
  public void afterAll(ExtensionContext context) {
    if (context.getRequiredTestClass().isMemberClass()) {
      return;
    }
    assertThat(ResourceLeakDetector.getLevel()).isEqualTo(ResourceLeakDetector.Level.PARANOID);
    String bait = "bait after " + context.getDisplayName();
    UnpooledByteBufAllocator.DEFAULT.directBuffer(1).touch(bait);
    Waits.until(
        "the bait is reported",
        () -> {
          System.gc();
          UnpooledByteBufAllocator.DEFAULT.directBuffer(1).release();
          return REPORTS.removeIf(report -> report.contains(bait));
        });
    System.gc();
    UnpooledByteBufAllocator.DEFAULT.directBuffer(1).release();
    List<String> leaks = List.copyOf(REPORTS);
    REPORTS.clear();
    assertThat(leaks).as("leaked buffers").isEmpty();
  }
}
