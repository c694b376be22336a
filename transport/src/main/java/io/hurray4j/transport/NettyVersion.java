package io.hurray4j.transport;

import io.netty.handler.ssl.SslContextBuilder;
import io.netty.util.Version;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks that the application's Netty is new enough, before an older one fails with a missing
 * class. Every client, server and handler needs options, so {@link TransportOptions} asks.
 */
final class NettyVersion {
  private static final ClassLoader LOADER = NettyVersion.class.getClassLoader();

  // A type from each of three jars, and the supertype that 4.2 gave it. Unlike the jars' version
  // files, this tells which copy is in use where a class path has two.
  private static final Map<String, String> SUPERTYPES =
      Map.of(
          "io.netty.util.concurrent.EventExecutor", "io.netty.util.concurrent.ThreadAwareExecutor",
          "io.netty.channel.nio.NioEventLoopGroup", "io.netty.channel.IoEventLoopGroup",
          "io.netty.channel.epoll.EpollEventLoopGroup", "io.netty.channel.IoEventLoopGroup");
  private static final boolean SUPPORTED = isNewEnough() && !mixesVersions();

  private NettyVersion() {}

  static void require() {
    if (!SUPPORTED) {
      throw new IllegalStateException(
          "hurray4j needs one version of Netty, 4.1.112 or later, and found "
              + found()
              + "; import a newer io.netty:netty-bom ahead of other BOMs in your build");
    }
  }

  // This method, from 4.1.112, is the newest that we call.
  private static boolean isNewEnough() {
    try {
      var unused =
          SslContextBuilder.class.getMethod("endpointIdentificationAlgorithm", String.class);
      return true;
    } catch (NoSuchMethodException | LinkageError absent) {
      return false;
    }
  }

  private static boolean mixesVersions() {
    return SUPERTYPES.keySet().stream().map(NettyVersion::hasItsSupertype).distinct().count() > 1;
  }

  private static boolean hasItsSupertype(String name) {
    try {
      Class<?> type = Class.forName(name, false, LOADER);
      return Class.forName(SUPERTYPES.get(name), false, LOADER).isAssignableFrom(type);
    } catch (ClassNotFoundException | LinkageError absent) {
      return false;
    }
  }

  // The version files show only the last of two copies, and the manifests only the first.
  private static String found() {
    String versions =
        Stream.concat(
                Version.identify(LOADER).values().stream().map(Version::artifactVersion),
                Stream.of(Package.getPackages())
                    .filter(loaded -> loaded.getName().startsWith("io.netty."))
                    .map(Package::getImplementationVersion))
            .filter(Objects::nonNull)
            .distinct()
            .sorted()
            .collect(Collectors.joining(" mixed with "));
    return versions.isEmpty() ? "an older one" : versions;
  }
}
