package io.hurray4j.codec.internal.container;

import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shape;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.bytes.Unsigned;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.PrimitiveIterator;
import java.util.StringJoiner;
import java.util.stream.LongStream;

/**
 * Checks that boxes cover a shape exactly, in O(n) at any rank, where comparing pairs would take
 * O(n^2).
 *
 * <p>Give every coordinate of every axis a random number r, and weigh a box by the product over its
 * axes of r(end) - r(start), modulo a prime. Weights add as volumes do, but two different regions
 * weigh the same only by a chance of about rank / 2^61. So the boxes must weigh what the shape
 * does. If they do not, sweep along the first axis, in O(n log n): wherever the boxes that cross a
 * coordinate do not weigh what the whole cross-section does, there is a fault, and sweeping that
 * cross-section in turn finds the first index at fault. What is reported is thus always a real
 * fault; the numbers are secret, so an input cannot be made to hide one.
 *
 * <p>An empty box weighs nothing, yet by the specification's formula it overlaps a box that it lies
 * strictly within. So the empty boxes that are not on the head's boundary are compared with all the
 * others, and their number is bounded to keep the check linear.
 */
final class Partition {
  private static final long PRIME = (1L << 61) - 1;
  private static final int SWEPT_BOX_BYTES = 144;
  private static final int MAX_INNER_EMPTY_BOXES = 1024;
  private static final SecureRandom SECRETS = new SecureRandom();

  /** A member, by its number, or with -1 the head. */
  @SuppressWarnings("ArrayRecordComponent") // Private, and never compared.
  private record Box(int member, long[] start, long[] end) {}

  private record Step(long coordinate, long weight) {}

  private final Box head;

  private final long secret = SECRETS.nextLong();

  // Each member's start and then its end, with no object for a collection to copy.
  private final LongStream.Builder corners = LongStream.builder();
  private final List<Box> innerEmptyBoxes = new ArrayList<>();
  private int memberCount;
  private long totalWeight;

  Partition(Shape shape) {
    this.head = new Box(-1, new long[shape.rank()], shape.toArray());
  }

  /** Adds a box that lies within the head. */
  void add(List<Long> offset, Shape shape) {
    long[] start = offset.stream().mapToLong(Long::longValue).toArray();
    long[] end = new long[start.length];
    Arrays.setAll(end, k -> start[k] + shape.size(k));
    Box box = new Box(memberCount++, start, end);
    totalWeight = (totalWeight + weight(box, 0)) % PRIME;
    if (shape.isEmpty() && overlap(box, head) && innerEmptyBoxes.size() <= MAX_INNER_EMPTY_BOXES) {
      innerEmptyBoxes.add(box);
    }
    for (long coordinate : start) {
      corners.add(coordinate);
    }
    for (long coordinate : end) {
      corners.add(coordinate);
    }
  }

  /** Returns about how much heap the boxes take. Their store grows by doubling. */
  long heapBytes() {
    return 32L * head.end.length * memberCount;
  }

  /** Reports the first fault, if there is one. No box may be added afterwards. */
  void check(long headOffset, HeapBudget heap, FindingSink sink) {
    if (totalWeight == weight(head, 0)) {
      checkEmptyBoxes(headOffset, sink);
    } else if (memberCount == 0) {
      sink.report(
          Rule.PARTITION_WITHOUT_MEMBERS,
          headOffset,
          "the partition has elements and no members; its members must cover it");
    } else if (heap.take(2 * heapBytes() + (long) SWEPT_BOX_BYTES * memberCount)) {
      report(members(), headOffset, sink);
    } else {
      sink.report(
          Rule.LIMIT_EXCEEDED,
          headOffset,
          heap.refusal("the partition has a gap or an overlap, and finding it"));
    }
  }

  private void checkEmptyBoxes(long headOffset, FindingSink sink) {
    if (innerEmptyBoxes.isEmpty()) {
      return;
    }
    String advice = "; leave empty members out, or put them at offset 0";
    if (innerEmptyBoxes.size() > MAX_INNER_EMPTY_BOXES) {
      String found = "more than " + MAX_INNER_EMPTY_BOXES + " empty members lie within the head";
      sink.report(Rule.EMPTY_MEMBER_OVERLAPS, headOffset, found + ", and may overlap" + advice);
      return;
    }
    PrimitiveIterator.OfLong rest = corners.build().iterator();
    for (int member = 0; member < memberCount; member++) {
      Box other = nextBox(member, rest);
      for (Box empty : innerEmptyBoxes) {
        if (overlap(empty, other)) {
          String found = "the empty member " + empty.member + " overlaps member " + other.member;
          sink.report(Rule.EMPTY_MEMBER_OVERLAPS, headOffset, found + advice);
          return;
        }
      }
    }
  }

  /** The non-overlap constraint of composite.md. An empty box never overlaps itself. */
  private static boolean overlap(Box a, Box b) {
    for (int k = 0; k < a.end.length; k++) {
      if (!Unsigned.less(a.start[k], b.end[k]) || !Unsigned.less(b.start[k], a.end[k])) {
        return false;
      }
    }
    return true;
  }

  private List<Box> members() {
    PrimitiveIterator.OfLong rest = corners.build().iterator();
    List<Box> members = new ArrayList<>(memberCount);
    while (members.size() < memberCount) {
      members.add(nextBox(members.size(), rest));
    }
    return members;
  }

  private Box nextBox(int member, PrimitiveIterator.OfLong rest) {
    Box box = new Box(member, new long[head.end.length], new long[head.end.length]);
    Arrays.setAll(box.start, k -> rest.nextLong());
    Arrays.setAll(box.end, k -> rest.nextLong());
    return box;
  }

  private void report(List<Box> members, long headOffset, FindingSink sink) {
    List<Box> crossing = members;
    StringJoiner index = new StringJoiner(", ", "index [", "]");
    for (int axis = 0; axis < head.end.length; axis++) {
      OptionalLong fault = sweep(crossing, axis);
      if (fault.isEmpty()) {
        return;
      }
      int k = axis;
      long at = fault.getAsLong();
      index.add(Unsigned.text(at));
      crossing =
          crossing.stream()
              .filter(box -> !Unsigned.less(at, box.start[k]) && Unsigned.less(at, box.end[k]))
              .toList();
    }
    if (crossing.isEmpty()) {
      sink.report(Rule.PARTITION_GAP, headOffset, index + " is in no member; it must be in one");
    } else {
      String both = " is in members " + crossing.get(0).member + " and " + crossing.get(1).member;
      sink.report(Rule.PARTITION_OVERLAP, headOffset, index + both + "; it must be in one");
    }
  }

  /** Returns the first coordinate along {@code axis} whose cross-section is not covered exactly. */
  private OptionalLong sweep(List<Box> boxes, int axis) {
    List<Step> steps = new ArrayList<>(2 * boxes.size() + 2);
    addSteps(steps, head, axis, negate(weight(head, axis + 1)));
    for (Box box : boxes) {
      addSteps(steps, box, axis, weight(box, axis + 1));
    }
    steps.sort((a, b) -> Long.compareUnsigned(a.coordinate, b.coordinate));
    long excess = 0;
    for (int i = 0; i + 1 < steps.size(); i++) {
      excess = (excess + steps.get(i).weight) % PRIME;
      if (excess != 0 && steps.get(i).coordinate != steps.get(i + 1).coordinate) {
        return OptionalLong.of(steps.get(i).coordinate);
      }
    }
    return OptionalLong.empty();
  }

  private static void addSteps(List<Step> steps, Box box, int axis, long weight) {
    steps.add(new Step(box.start[axis], weight));
    steps.add(new Step(box.end[axis], negate(weight)));
  }

  private long weight(Box box, int fromAxis) {
    long weight = 1;
    for (int k = fromAxis; k < box.end.length; k++) {
      weight = multiply(weight, (random(k, box.end[k]) + negate(random(k, box.start[k]))) % PRIME);
    }
    return weight;
  }

  private long random(int axis, long coordinate) {
    return Long.remainderUnsigned(Unsigned.mix(Unsigned.mix(secret + axis) ^ coordinate), PRIME);
  }

  private static long negate(long value) {
    return (PRIME - value) % PRIME;
  }

  // 2^61 is 1 modulo the prime, so the bits above it are added to those below.
  private static long multiply(long a, long b) {
    long low = a * b;
    return ((low & PRIME) + (low >>> 61 | Math.multiplyHigh(a, b) << 3)) % PRIME;
  }
}
