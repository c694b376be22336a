package io.hurray4j.fuzz.naive;

import static io.hurray4j.fuzz.naive.Numbers.below;
import static io.hurray4j.fuzz.naive.Refused.require;
import static java.util.Objects.requireNonNull;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.MemberRole;
import io.hurray4j.codec.Shard;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rules that tie a head to its members, by recursive descent. */
final class NaiveComposites {
  private NaiveComposites() {}

  static void check(Iterator<NaiveDescriptor> tensors, Context context) {
    while (tensors.hasNext()) {
      next(tensors, 1, context);
    }
  }

  /** Returns whether a writer may write tensors that a reader accepts. */
  static boolean isWritable(Iterator<NaiveDescriptor> tensors) {
    boolean writable = true;
    while (tensors.hasNext()) {
      writable &= isWritable(tensors.next(), tensors);
    }
    return writable;
  }

  private static boolean isWritable(NaiveDescriptor tensor, Iterator<NaiveDescriptor> rest) {
    if (!(tensor.layout() instanceof Layout.Composite head)) {
      return true;
    }
    boolean isPartition = head.composition().equals(Composition.PARTITION);
    boolean writable = !isPartition || head.memberCount() > 0 || tensor.shape().isEmpty();
    List<NaiveDescriptor> members = new ArrayList<>();
    while (members.size() < head.memberCount()) {
      NaiveDescriptor member = rest.next();
      writable &= isWritable(member, rest);
      writable &= !isPartition || members.stream().noneMatch(other -> meet(member, other));
      members.add(member);
    }
    return writable;
  }

  // The specification's formula, by which an empty box can overlap another.
  private static boolean meet(NaiveDescriptor a, NaiveDescriptor b) {
    for (int k = 0; k < a.shape().rank(); k++) {
      long startA = requireNonNull(a.shard()).offset().get(k);
      long startB = requireNonNull(b.shard()).offset().get(k);
      if (!below(startA, startB + b.shape().size(k))
          || !below(startB, startA + a.shape().size(k))) {
        return false;
      }
    }
    return true;
  }

  private static NaiveDescriptor next(
      Iterator<NaiveDescriptor> tensors, int depth, Context context) {
    require(tensors.hasNext(), "a head has all its members");
    NaiveDescriptor tensor = tensors.next();
    if (tensor.layout() instanceof Layout.Composite head) {
      require(depth <= 8, "heads nest at most 8 deep");
      List<NaiveDescriptor> members = new ArrayList<>();
      while (members.size() < head.memberCount()) {
        members.add(next(tensors, depth + 1, context));
      }
      if (head.composition().equals(Composition.GROUP)) {
        members.forEach(member -> require(member.role() == null, "a group's member has no role"));
      } else if (head.composition().equals(Composition.PARTITION)) {
        require(
            members.size() <= context.limits().maxTensors(), "the members are within the limit");
        checkPartition(tensor, members);
      } else if (head.composition() instanceof Composition.Named) {
        checkOverlay(tensor, members);
      }
    }
    return tensor;
  }

  private static void checkMember(
      NaiveDescriptor head, NaiveDescriptor member, @Nullable MemberRole role) {
    Shard shard = member.shard();
    require(shard != null && shard.parentShape().equals(head.shape()), "a member is a shard");
    require(member.scheme() != null || member.type().equals(head.type()), "the types agree");
    require(member.role() == role, "a member has the role of its place");
  }

  private static void checkOverlay(NaiveDescriptor head, List<NaiveDescriptor> members) {
    require(members.getFirst().shape().equals(head.shape()), "the base spans the head");
    for (int i = 0; i < members.size(); i++) {
      checkMember(head, members.get(i), i == 0 ? MemberRole.BASE : MemberRole.CORRECTION);
    }
  }

  private static void checkPartition(NaiveDescriptor head, List<NaiveDescriptor> members) {
    BigInteger uncovered = Numbers.product(head.shape().toArray());
    for (int i = 0; i < members.size(); i++) {
      NaiveDescriptor member = members.get(i);
      checkMember(head, member, null);
      members.subList(0, i).forEach(other -> require(!overlap(member, other), "boxes are apart"));
      uncovered = uncovered.subtract(Numbers.product(member.shape().toArray()));
    }
    require(members.isEmpty() || uncovered.signum() == 0, "the boxes cover the head");
  }

  // A box with no elements shares none, wherever it lies.
  private static boolean overlap(NaiveDescriptor a, NaiveDescriptor b) {
    for (int k = 0; k < a.shape().rank(); k++) {
      long startA = requireNonNull(a.shard()).offset().get(k);
      long startB = requireNonNull(b.shard()).offset().get(k);
      long start = below(startA, startB) ? startB : startA;
      if (!below(start, startA + a.shape().size(k)) || !below(start, startB + b.shape().size(k))) {
        return false;
      }
    }
    return true;
  }
}
