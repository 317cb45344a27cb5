package dev.ucxjava.rdma;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClasspathRoots;

import java.io.PrintWriter;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/**
 * Runs this module's tests inside the rig: all, or those whose {@code Class.method} matches one of
 * the arguments. It succeeds only if some ran, and none failed or was skipped.
 */
final class Suite implements TestExecutionListener {
  private long startNanos;

  private Suite() {}

  static void main(String[] patterns) throws URISyntaxException {
    Path classes = Path.of(Suite.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    var request =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(selectClasspathRoots(Set.of(classes)))
            .filters(matching(Pattern.compile(String.join("|", patterns))))
            .configurationParameter("junit.jupiter.execution.timeout.default", "300 s")
            .build();
    var counter = new SummaryGeneratingListener();
    LauncherFactory.create().execute(request, counter, new Suite());

    TestExecutionSummary summary = counter.getSummary();
    summary.printFailuresTo(new PrintWriter(System.out, true), 25);
    long passed = summary.getTestsSucceededCount();
    long failed = summary.getTotalFailureCount();
    long skipped =
        summary.getTestsSkippedCount()
            + summary.getTestsAbortedCount()
            + summary.getContainersSkippedCount()
            + summary.getContainersAbortedCount();
    System.out.printf("%d passed, %d failed, %d skipped%n", passed, failed, skipped);
    System.exit(passed > 0 && failed + skipped == 0 ? 0 : 1);
  }

  private static PostDiscoveryFilter matching(Pattern pattern) {
    return (TestDescriptor test) ->
        FilterResult.includedIf(
            !(test.getSource().orElse(null) instanceof MethodSource method)
                || pattern.matcher(nameOf(method)).find());
  }

  private static String nameOf(MethodSource method) {
    return method.getJavaClass().getSimpleName() + "." + method.getMethodName();
  }

  @Override
  public void executionStarted(TestIdentifier test) {
    startNanos = System.nanoTime();
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    System.out.println("SKIPPED " + test.getDisplayName() + ": " + reason);
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (test.isTest() && test.getSource().orElseThrow() instanceof MethodSource method) {
      String arguments = test.getDisplayName().startsWith("[") ? " " + test.getDisplayName() : "";
      System.out.printf(
          "%-10s %5.1f s  %s%s%n",
          result.getStatus(), (System.nanoTime() - startNanos) / 1e9, nameOf(method), arguments);
    }
  }
}
