package dev.ucxjava.testing;

import java.nio.file.Path;
import java.util.List;

/**
 * A machine of a test's own: network, mount, IPC and host-name namespaces that start with nothing
 * but loopback. They last until this is closed and its children have ended.
 */
public final class Host implements AutoCloseable {
  private final ChildProcess holder;

  public Host() {
    Prerequisites.root();
    Prerequisites.program("ip");
    Prerequisites.program("nsenter");
    String unshare = Prerequisites.program("unshare");
    try (var probe = ChildProcess.command(unshare, "-nmiu", "true").start()) {
      Prerequisites.require(probe.awaitExit() == 0, "the right to make namespaces");
    }
    // UCX finds its devices in /sys, which shows the namespace that mounted it.
    String script = "mount -t sysfs sysfs /sys; ip link set lo up; echo ready; exec cat";
    holder = ChildProcess.command(unshare, "-nmiu", "sh", "-ec", script).start();
    holder.awaitLine("ready");
  }

  /** Runs a shell script there, to its first failure, and returns what it printed. */
  public String run(String script) {
    return enter(ChildProcess.command("sh", "-ec", script)).run();
  }

  /** Has the child run there, where it may use every device. */
  public ChildProcess.Builder enter(ChildProcess.Builder child) {
    String folder = "--wd=" + Path.of("").toAbsolutePath();
    return child
        .withoutEnv("UCX_NET_DEVICES")
        .under("nsenter", "-t", Long.toString(holder.pid()), "-n", "-m", "-i", "-u", folder);
  }

  /**
   * Joins two hosts by a device {@code linkN} on each. This one gets the address {@code 10.0.N.1}
   * and the other {@code 10.0.N.2}.
   */
  public void link(int network, Host other) {
    String device = "link" + network;
    run(
        "ip link add %1$s type veth peer name %1$s netns %2$d"
            .formatted(device, other.holder.pid()));
    String setUp = "ip address add 10.0.%d.%d/24 dev %s; ip link set %3$s up";
    run(setUp.formatted(network, 1, device));
    other.run(setUp.formatted(network, 2, device));
    Waits.until("the link is up", () -> isUp(device) && other.isUp(device));
  }

  /** Adds a rule of nftables at a hook, as in {@code rule("filter", "input", "drop")}. */
  public void rule(String type, String hook, String rule) {
    Prerequisites.program("nft");
    run(
        """
        nft add table inet %1$s
        nft 'add chain inet %1$s %2$s { type %1$s hook %2$s priority 0; }'
        nft 'add rule inet %1$s %2$s %3$s'
        """
            .formatted(type, hook, rule));
  }

  /** Removes every {@link #rule}. */
  public void dropRules() {
    run("nft flush ruleset");
  }

  /** The local addresses of the TCP sockets that listen there, and of all UDP sockets. */
  public List<String> openPorts() {
    return run(Prerequisites.program("ss") + " -Hltun")
        .lines()
        .map(line -> line.split(" +", -1)[4])
        .toList();
  }

  /** Sets a parameter that these namespaces have to themselves, such as {@code kernel/shmmni}. */
  public void set(String parameter, long value) {
    run("echo " + value + " > /proc/sys/" + parameter);
  }

  @Override
  public void close() {
    holder.close();
  }

  private boolean isUp(String device) {
    return run("ip link show " + device).contains("state UP");
  }
}
