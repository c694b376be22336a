package io.hurray4j.transport.internal.connection;

import io.netty.util.internal.PlatformDependent;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Calls the application in a way that the JIT compiler cannot inline.
 *
 * <p>C2 inlines at most 15 calls deep, and one access to a {@code MemorySegment} needs about six of
 * them. When it inlined the application into the path of a message, a loop over a received tensor
 * could be left with real calls for each element, and run 13 times slower. From here the
 * application's code starts a compilation of its own.
 */
public final class Upcalls {
  // Not final: the compiler inlines through a handle that is a constant.
  private static MethodHandle accept = findAccept();

  private Upcalls() {}

  /** Runs {@code code}, and throws whatever that throws. */
  public static <A, B extends @Nullable Object> void run(BiConsumer<A, B> code, A first, B second) {
    try {
      accept.invokeExact(code, (Object) first, (Object) second);
    } catch (Throwable failure) {
      PlatformDependent.throwException(failure);
    }
  }

  private static MethodHandle findAccept() {
    try {
      return MethodHandles.publicLookup()
          .findVirtual(
              BiConsumer.class,
              "accept",
              MethodType.methodType(void.class, Object.class, Object.class));
    } catch (ReflectiveOperationException impossible) {
      throw new LinkageError("BiConsumer.accept", impossible);
    }
  }
}
