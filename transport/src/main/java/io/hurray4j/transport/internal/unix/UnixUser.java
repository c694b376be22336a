package io.hurray4j.transport.internal.unix;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.hurray4j.codec.internal.bytes.Text;
import io.hurray4j.runtime.internal.linux.CValues;
import io.hurray4j.runtime.internal.linux.Libc;
import io.hurray4j.runtime.internal.linux.Libc.Call;
import io.hurray4j.runtime.internal.linux.SystemCallException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A user of this machine, as the kernel names the owner of a socket. Only on Linux. */
public record UnixUser(long id) {
  public static final UnixUser ROOT = new UnixUser(0);

  // struct passwd, and room for its strings.
  private static final int PASSWD_BYTES = 48;
  private static final int PW_UID = 16;
  private static final long STRINGS_BYTES = 16 << 10;

  private static final Call GETEUID = new Call("geteuid", JAVA_INT);
  private static final Call GETPWNAM =
      new Call("getpwnam_r", JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
  private static final Call GETPWUID =
      new Call("getpwuid_r", JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);

  /** Returns whether this system says who is at the far end of a Unix socket. */
  public static boolean isKnowable() {
    return Libc.IS_SUPPORTED;
  }

  /** Returns the user that this process runs as. */
  public static UnixUser self() {
    try {
      return of((int) GETEUID.invoke());
    } catch (SystemCallException e) {
      throw new UncheckedIOException(e);
    }
  }

  static UnixUser of(int uid) {
    return new UnixUser(Integer.toUnsignedLong(uid));
  }

  /**
   * Returns the user with this name or, as containers often have no names, this number.
   *
   * @throws IllegalArgumentException if there is no such user
   */
  public static UnixUser named(String nameOrId) {
    if (nameOrId.matches("\\d{1,10}")) {
      return new UnixUser(Long.parseLong(nameOrId));
    }
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment entry =
          isKnowable() ? lookUp(arena, GETPWNAM, CValues.string(arena, nameOrId).address()) : null;
      if (entry == null) {
        throw new IllegalArgumentException(
            "no user is named " + Text.quote(nameOrId) + " here; a user id will do too");
      }
      return of(entry.get(JAVA_INT, PW_UID));
    }
  }

  /** Returns the name, or the id in digits if it has none. It may ask a directory service. */
  public String name() {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment entry = lookUp(arena, GETPWUID, (int) id);
      return entry == null
          ? Long.toString(id)
          : CValues.readString(Libc.at(entry.get(JAVA_LONG, 0), STRINGS_BYTES));
    }
  }

  /** Returns whether this is the process's own user, or one of {@code trustedIds}. */
  public boolean isSelfOrAmong(Set<Long> trustedIds) {
    return equals(self()) || trustedIds.contains(id);
  }

  private static @Nullable MemorySegment lookUp(Arena arena, Call call, Object key) {
    MemorySegment entry = arena.allocate(PASSWD_BYTES, Long.BYTES);
    MemorySegment found = arena.allocate(JAVA_LONG);
    long strings = arena.allocate(STRINGS_BYTES).address();
    try {
      call.invoke(key, entry.address(), strings, STRINGS_BYTES, found.address());
    } catch (SystemCallException e) {
      throw new UncheckedIOException(e);
    }
    return found.get(JAVA_LONG, 0) == 0 ? null : entry;
  }
}
