package io.hurray4j.runtime.internal.ownership;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Finds a class's own field for atomic access. */
public final class Fields {
  private Fields() {}

  public static VarHandle find(MethodHandles.Lookup lookup, String name, Class<?> type) {
    try {
      return lookup.findVarHandle(lookup.lookupClass(), name, type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("no field " + name, e);
    }
  }
}
