package io.hurray4j.transport;

import io.hurray4j.codec.Shape;
import io.hurray4j.runtime.Tensor;
import io.netty.channel.EventLoopGroup;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import jdk.jfr.Recording;

/**
 * Runs an application in class loaders of its own, and prints how many are never collected. Only
 * this class is on its class path: unloading a second Netty 4.1 would break the system loader's.
 */
public final class UnloadingMain {
  /** It runs in a class loader of its own, on a thread that outlives it. */
  public static final class Application {
    public static String run(String socket, Object loops) throws Exception {
      TransportOptions options =
          loops == null
              ? TransportOptions.defaults()
              : TransportOptions.defaults()
                  .withEventLoops((EventLoopGroup) loops)
                  .withPolling(true);
      TensorService service =
          TensorService.builder()
              .method(
                  "one",
                  call ->
                      NamedTensors.of(
                          "y",
                          Tensor.copyOf(call.allocator(), new float[1 << 16], Shape.of(1 << 16))))
              .asyncMethod(
                  "later", call -> Thread.ofPlatform().start(() -> call.respond(NamedTensors.of())))
              .build();
      String path = "";
      try (TensorServer server = TensorServer.listen(new Address.Unix(socket), options, service);
          TensorClient client = TensorClient.connect(server.address(), options)) {
        for (int i = 0; i < 20; i++) {
          client.call("later", NamedTensors.of()).join();
          try (NamedTensors inputs =
                  NamedTensors.of(
                      "x", Tensor.copyOf(client.allocator(), new float[4], Shape.of(4)));
              NamedTensors outputs = client.call("one", inputs, Duration.ofHours(1)).join()) {
            path = outputs.path("y").orElseThrow().toString();
          }
        }
      }
      return path;
    }
  }

  /** The arguments are the libraries' class path and a socket's path. */
  public static void main(String[] args) throws Exception {
    List<URL> netty = new ArrayList<>();
    List<URL> all = new ArrayList<>();
    for (String entry : args[0].split(File.pathSeparator, -1)) {
      all.add(Path.of(entry).toUri().toURL());
      if (entry.matches(".*/netty-[^/]*")) {
        netty.add(all.getLast());
      }
    }
    ClassLoader platform = ClassLoader.getPlatformClassLoader();
    ClassLoader host = new URLClassLoader(netty.toArray(URL[]::new), platform);
    Executor loop =
        (Executor)
            host.loadClass("io.netty.channel.epoll.EpollEventLoopGroup")
                .getConstructor(int.class)
                .newInstance(1);
    CompletableFuture.runAsync(() -> {}, loop).join(); // The host starts its own thread.

    List<WeakReference<ClassLoader>> loaders = new ArrayList<>();
    loaders.add(run(all, platform, args[1], null));
    try (Recording recording = new Recording()) {
      recording.start();
      loaders.add(run(all, host, args[1], loop));
    }
    // Idle threads end after a few seconds.
    for (int i = 0; i < 80 && !loaders.isEmpty(); i++) {
      System.gc();
      Thread.sleep(250);
      loaders.removeIf(loader -> loader.refersTo(null));
    }
    System.out.println(loaders.size() + " alive");
    System.exit(0);
  }

  private static WeakReference<ClassLoader> run(
      List<URL> classPath, ClassLoader parent, String socket, Object loops) throws Exception {
    try (URLClassLoader loader = new URLClassLoader(classPath.toArray(URL[]::new), parent)) {
      System.out.println(
          loader
              .loadClass(UnloadingMain.class.getName() + "$Application")
              .getMethod("run", String.class, Object.class)
              .invoke(null, socket, loops));
      return new WeakReference<>(loader);
    }
  }
}
