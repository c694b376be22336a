package io.hurray4j.usage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The libraries are compiled against Netty 4.2. Everything that their class files name must be in
 * the oldest Netty too, including the overloads and supertypes that the compiler chose.
 */
class OldestNettyTest {
  private static final String WITHOUT_NETTY = Jdk.libraries("^(?!.*/netty-)");

  // An entry of the constant pool as javap prints it: a class, and perhaps a member and its type.
  private static final Pattern REFERENCE =
      Pattern.compile(
          "(?m)= (?:Class|\\w+ref) .*//"
              + " (io/(?:netty|hurray4j)/[\\w/$]+)(?:\\.\"?([^\":]+)\"?:(\\S+))?$");

  @Test
  void hasEverythingThatTheLibrariesName() throws Exception {
    List<String> users = new ArrayList<>();
    for (String library : Jdk.libraries("/target/|/hurray4j-").split(File.pathSeparator, -1)) {
      users.addAll(classesThatNameNetty(Path.of(library)));
    }
    assertThat(users).contains("io.hurray4j.transport.HurrayHandler");
    assertThat(missing(WITHOUT_NETTY, users)).isEmpty();
  }

  @Test
  void lacksWhatCameWithNetty42(@TempDir Path folder) throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Newer.java"),
            """
            class Newer {
              Object use(io.netty.channel.EventLoop loop) {
                return loop.inEventLoop() && loop.isSuspended() ? io.netty.channel.IoHandler.class : loop;
              }
            }
            """);
    Jdk.compile("-cp", Jdk.LIBRARIES, source);
    assertThat(missing(folder.toString(), List.of("Newer")))
        .containsExactly(
            "Newer needs io/netty/channel/EventLoop.isSuspended:()Z",
            "Newer needs io/netty/channel/IoHandler");
  }

  private static List<String> classesThatNameNetty(Path library) throws IOException {
    List<String> names = new ArrayList<>();
    try (FileSystem jar = Files.isDirectory(library) ? null : FileSystems.newFileSystem(library)) {
      Path root = jar == null ? library : jar.getPath("/");
      try (Stream<Path> files = Files.walk(root)) {
        for (Path file : files.filter(each -> each.toString().endsWith(".class")).toList()) {
          if (Files.readString(file, ISO_8859_1).contains("io/netty/")) {
            names.add(root.relativize(file).toString().replace(".class", "").replace('/', '.'));
          }
        }
      }
    }
    return names;
  }

  private static Set<String> missing(String classPath, List<String> users) throws IOException {
    List<URL> urls = new ArrayList<>();
    for (String entry :
        (classPath + File.pathSeparator + Jdk.otherVersions(Jdk.OLDEST_NETTY))
            .split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    Set<String> missing = new TreeSet<>();
    try (URLClassLoader loader =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      for (String user : users) {
        REFERENCE
            .matcher(Jdk.tool("javap", "-verbose", "-cp", classPath, user))
            .results()
            .filter(reference -> !resolves(reference, loader))
            .forEach(
                reference -> missing.add(user + " needs " + reference.group().split("// ", 2)[1]));
      }
    }
    return missing;
  }

  private static boolean resolves(MatchResult reference, ClassLoader loader) {
    try {
      Class<?> owner = Class.forName(reference.group(1).replace('/', '.'), false, loader);
      return reference.group(2) == null
          || members(owner).anyMatch((reference.group(2) + reference.group(3))::equals);
    } catch (ClassNotFoundException e) {
      return false;
    }
  }

  /** Returns the name and the type of each member, inherited ones included. */
  private static Stream<String> members(Class<?> type) {
    List<String> own = new ArrayList<>();
    Stream.of(type.getDeclaredFields())
        .forEach(field -> own.add(field.getName() + field.getType().descriptorString()));
    Stream.of(type.getDeclaredConstructors())
        .forEach(each -> own.add("<init>" + descriptor(void.class, each.getParameterTypes())));
    for (Method method : type.getDeclaredMethods()) {
      own.add(method.getName() + descriptor(method.getReturnType(), method.getParameterTypes()));
    }
    Class<?> parent = type.isInterface() ? Object.class : type.getSuperclass();
    Stream<String> inherited =
        Stream.concat(Stream.ofNullable(parent), Stream.of(type.getInterfaces()))
            .flatMap(OldestNettyTest::members)
            .filter(member -> !member.startsWith("<init>"));
    return Stream.concat(own.stream(), inherited);
  }

  private static String descriptor(Class<?> result, Class<?>[] parameters) {
    return MethodType.methodType(result, parameters).toMethodDescriptorString();
  }
}
