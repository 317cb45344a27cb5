package dev.ucxjava.netty;

import io.netty.util.Version;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Names an old Netty as the cause, where it would show as some missing class or method. */
final class NettyVersion {
  private static final boolean SUITS =
      has("io.netty.channel.IoHandler") && has("io.netty.util.concurrent.ThreadAwareExecutor");

  private NettyVersion() {}

  static void require() {
    if (!SUITS) {
      throw new IllegalStateException(
          "ucx-java-netty needs Netty 4.2, but found "
              + found()
              + ". Import io.netty:netty-bom 4.2 ahead of any other BOM, and use a release of your"
              + " framework that runs on it");
    }
  }

  private static String found() {
    Map<String, Version> versions = Version.identify(Version.class.getClassLoader());
    return Stream.of("netty-transport", "netty-common")
        .map(
            name -> {
              Version version = versions.get(name);
              return version == null
                  ? "an unknown " + name
                  : name + " " + version.artifactVersion();
            })
        .collect(Collectors.joining(" and "));
  }

  private static boolean has(String className) {
    try {
      Class.forName(className, false, NettyVersion.class.getClassLoader());
      return true;
    } catch (ClassNotFoundException | NoClassDefFoundError _) {
      return false;
    }
  }
}
