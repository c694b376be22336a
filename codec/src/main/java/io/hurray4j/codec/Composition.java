package io.hurray4j.codec;

import io.hurray4j.codec.internal.bytes.TagSpace;
import java.util.Locale;

/** How the members of a composite make one tensor. Immutable, equal by value. */
public sealed interface Composition {
  /** The members cover the head exactly. */
  Composition PARTITION = Named.PARTITION;

  /** A base, then corrections that replace its values. */
  Composition OVERLAY_REPLACE = Named.OVERLAY_REPLACE;

  /** A base, then corrections that are added to its values. */
  Composition OVERLAY_ADD = Named.OVERLAY_ADD;

  /** Unrelated tensors that travel together. */
  Composition GROUP = Named.GROUP;

  /** Returns the wire byte of the composition rule. */
  int rule();

  /** Returns the wire byte of the combine operation. */
  int combineOp();

  /** The compositions that the specification names. */
  enum Named implements Composition {
    PARTITION(1, 0),
    OVERLAY_REPLACE(2, 1),
    OVERLAY_ADD(2, 2),
    GROUP(3, 0);

    private final int rule;
    private final int combineOp;

    Named(int rule, int combineOp) {
      this.rule = rule;
      this.combineOp = combineOp;
    }

    @Override
    public int rule() {
      return rule;
    }

    @Override
    public int combineOp() {
      return combineOp;
    }

    /** Returns whether the members are a base and its corrections. */
    public boolean isOverlay() {
      return combineOp != 0;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A private rule, 0xF0 to 0xFE. */
  record Private(int rule, int combineOp) implements Composition {
    public Private {
      TagSpace.requirePrivate(rule);
    }

    @Override
    public String toString() {
      return TagSpace.privateName(rule);
    }
  }
}
