package io.hurray4j.runtime.internal.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Calls into the C library. None of them is on the path of a handoff in steady state. */
@SuppressWarnings("restricted")
public final class Libc {
  /** Whether the constants and structures in this package are those of the running system. */
  public static final boolean IS_SUPPORTED =
      "Linux".equals(System.getProperty("os.name"))
          && List.of("amd64", "aarch64").contains(System.getProperty("os.arch"));

  private static final int EINTR = 4;
  private static final Call CLOSE = new Call("close", JAVA_INT, JAVA_INT);
  private static final Call STRERROR = new Call("strerror", JAVA_LONG, JAVA_INT);

  private Libc() {}

  /** A function that returns -1 and sets {@code errno} when it fails. It is linked on first use. */
  public static final class Call {
    private static final StructLayout STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO =
        STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));
    private final String name;
    private final FunctionDescriptor descriptor;
    private final Linker.Option[] options;
    private volatile @Nullable MethodHandle handle;

    public Call(String name, ValueLayout result, ValueLayout... arguments) {
      this(name, FunctionDescriptor.of(result, arguments));
    }

    Call(String name, FunctionDescriptor descriptor, Linker.Option... options) {
      this.name = name;
      this.descriptor = descriptor;
      this.options = Arrays.copyOf(options, options.length + 1);
      this.options[options.length] = Linker.Option.captureCallState("errno");
    }

    /** Calls the function, again if a signal interrupted it. */
    public long invoke(Object... arguments) throws SystemCallException {
      return call(false, arguments);
    }

    /** Calls a non-blocking function, and returns -1 if it found nothing to do. */
    public long invokeUnlessBlocked(Object... arguments) throws SystemCallException {
      return call(true, arguments);
    }

    private long call(boolean mayBlock, Object[] arguments) throws SystemCallException {
      try (Arena arena = Arena.ofConfined()) {
        MemorySegment state = arena.allocate(STATE);
        while (true) {
          long result = invokeOnce(state, arguments);
          int errno = state.get(JAVA_INT, ERRNO);
          if (result != -1 || (mayBlock && SystemCallException.wouldBlock(errno))) {
            return result;
          }
          // An interrupted close has closed the descriptor, which may by now be another thread's.
          if (errno != EINTR || this == CLOSE) {
            String description = CValues.readString(at(STRERROR.invoke(errno), Integer.MAX_VALUE));
            throw new SystemCallException(name, errno, description);
          }
        }
      }
    }

    private long invokeOnce(MemorySegment state, Object[] arguments) {
      MethodHandle linked = handle;
      if (linked == null) {
        linked = link();
        handle = linked;
      }
      try {
        return (long) linked.invokeExact(state, arguments);
      } catch (Throwable e) {
        throw new LinkageError(name, e);
      }
    }

    private MethodHandle link() {
      Linker linker = Linker.nativeLinker();
      return linker
          .downcallHandle(linker.defaultLookup().find(name).orElseThrow(), descriptor, options)
          .asSpreader(Object[].class, descriptor.argumentLayouts().size())
          .asType(MethodType.methodType(long.class, MemorySegment.class, Object[].class));
    }
  }

  /** Closes a descriptor. Linux releases it whatever {@code close} returns, so this cannot fail. */
  public static void close(int descriptor) {
    try {
      CLOSE.invoke(descriptor);
    } catch (SystemCallException e) {
      System.getLogger(Libc.class.getName())
          .log(System.Logger.Level.WARNING, "closing " + descriptor, e);
    }
  }

  /** Returns the memory at {@code address}, with no check on its lifetime. */
  public static MemorySegment at(long address, long byteSize) {
    return MemorySegment.ofAddress(address).reinterpret(byteSize);
  }
}
