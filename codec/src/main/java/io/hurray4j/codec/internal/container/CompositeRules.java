package io.hurray4j.codec.internal.container;

import io.hurray4j.codec.Composition;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Layout;
import io.hurray4j.codec.Limits;
import io.hurray4j.codec.MemberRole;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.Shard;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.codec.internal.bytes.FindingSink;
import io.hurray4j.codec.internal.bytes.HeapBudget;
import io.hurray4j.codec.internal.descriptor.DescriptorDecoder;
import io.hurray4j.codec.internal.descriptor.DescriptorHeader;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** Validates each composite's members against its head, as tensors arrive in write order. */
public final class CompositeRules {
  private static final int MAX_DEPTH = 8;

  /** A head that still lacks members. */
  private static final class Open {
    final TensorDescriptor head;
    final Layout.Composite layout;
    final long offset;
    long seen;

    // Null unless it is a partition and every member so far was sound.
    @Nullable Partition partition;

    Open(TensorDescriptor head, Layout.Composite layout, long offset) {
      this.head = head;
      this.layout = layout;
      this.offset = offset;
    }
  }

  private final Deque<Open> open = new ArrayDeque<>();
  private final Limits limits;
  private final FindingSink sink;

  public CompositeRules(Limits limits, FindingSink sink) {
    this.limits = limits;
    this.sink = sink;
  }

  /**
   * Returns rules that throw at an error, and at the two partitions that a reader only warns of.
   */
  static CompositeRules forWriter() {
    return new CompositeRules(
        Limits.defaults(), finding -> FindingSink.THROWING.report(asWriterError(finding)));
  }

  private static Finding asWriterError(Finding finding) {
    if (finding.rule() == Rule.PARTITION_WITHOUT_MEMBERS) {
      return new Finding(Rule.PARTITION_GAP, finding.offset(), finding.message());
    }
    if (finding.rule() == Rule.EMPTY_MEMBER_OVERLAPS) {
      return new Finding(Rule.PARTITION_OVERLAP, finding.offset(), finding.message());
    }
    return finding;
  }

  /** Takes the tensor at {@code offset}, which may have had an error of its own. */
  void add(DescriptorDecoder.Outcome outcome, long offset) {
    TensorDescriptor descriptor = outcome.descriptor();
    if (descriptor != null) {
      add(descriptor, offset);
    } else {
      addUnknown(outcome.isHead());
    }
  }

  /** Takes a tensor that could not be read, so that its neighbours are not blamed for it. */
  void addUnknown(boolean mayBeHead) {
    if (mayBeHead) {
      open.clear();
    } else if (!open.isEmpty()) {
      open.getFirst().partition = null;
      open.getFirst().seen++;
      closeFinished();
    }
  }

  public void add(TensorDescriptor tensor, long offset) {
    if (!open.isEmpty()) {
      checkMember(open.getFirst(), tensor, offset);
      open.getFirst().seen++;
    }
    if (tensor.layout() instanceof Layout.Composite layout) {
      if (open.size() == MAX_DEPTH) {
        sink.report(Rule.COMPOSITE_TOO_DEEP, offset, "this is a ninth nested head; the most is 8");
        open.clear();
      }
      open.push(begin(tensor, layout, offset));
    }
    closeFinished();
  }

  /** Returns whether a head still lacks members. */
  public boolean isOpen() {
    return !open.isEmpty();
  }

  /** Ends the input at {@code offset}. */
  public void end(long offset) {
    for (Open torn : open) {
      if (torn.seen < torn.layout.memberCount()) {
        sink.report(
            Rule.COMPOSITE_TORN,
            offset,
            "the head at "
                + torn.offset
                + " needs "
                + torn.layout.memberCount()
                + " members; found "
                + torn.seen);
      }
    }
    open.clear();
  }

  private Open begin(TensorDescriptor head, Layout.Composite layout, long offset) {
    Open composite = new Open(head, layout, offset);
    if (layout.composition() == Composition.Named.PARTITION) {
      if (layout.memberCount() <= limits.maxTensors()) {
        composite.partition = new Partition(head.shape());
      } else {
        sink.report(
            Rule.LIMIT_EXCEEDED,
            offset,
            "the partition has "
                + layout.memberCount()
                + " members; the limit is "
                + limits.maxTensors());
      }
    }
    return composite;
  }

  private void closeFinished() {
    while (!open.isEmpty() && open.getFirst().seen == open.getFirst().layout.memberCount()) {
      Open closed = open.pop();
      if (closed.partition != null) {
        closed.partition.check(closed.offset, new HeapBudget(limits), sink);
      }
    }
  }

  private void checkMember(Open composite, TensorDescriptor member, long offset) {
    if (!(composite.layout.composition() instanceof Composition.Named composition)) {
      return;
    }
    String name = "member " + composite.seen + " of the " + composition + " at " + composite.offset;
    if (member.memberRole().isPresent() != composition.isOverlay()) {
      sink.report(
          Rule.MEMBER_SECTION_MISMATCH,
          offset + DescriptorHeader.FLAGS,
          name
              + (composition.isOverlay() ? " has no" : " has a")
              + " member section; just an overlay's carry one");
    }
    if (composition == Composition.Named.GROUP) {
      return;
    }
    TensorDescriptor head = composite.head;
    // The schemes yield float32, yet the specification's own example has a float16 head.
    if (member.quantization().isEmpty() && !member.elementType().equals(head.elementType())) {
      sink.report(
          Rule.MEMBER_TYPE_MISMATCH,
          offset + DescriptorHeader.TYPE,
          name + " is " + member.elementType() + "; the head is " + head.elementType());
    }
    if (member.quantization().isPresent() && !head.elementType().isFloat()) {
      sink.report(
          Rule.QUANTIZED_MEMBER_NOT_FLOAT,
          offset,
          name + " is quantized, so the head should be a float; it is " + head.elementType());
    }
    Shard shard = member.shard().orElse(null);
    if (shard == null || !shard.parentShape().equals(head.shape())) {
      String found = shard == null ? " is not a shard" : " is a shard of " + shard.parentShape();
      sink.report(
          Rule.MEMBER_SHARD_MISMATCH, offset, name + found + "; it must be one of " + head.shape());
      composite.partition = null;
    } else if (composite.partition != null) {
      composite.partition.add(shard.offset(), member.shape());
      checkHeap(composite);
    }
    if (composition.isOverlay() && member.memberRole().isPresent()) {
      checkRole(composite, member, name, offset);
    }
  }

  private void checkHeap(Open grown) {
    HeapBudget heap = new HeapBudget(limits);
    for (Open composite : open) {
      if (composite.partition != null && !heap.take(composite.partition.heapBytes())) {
        grown.partition = null;
        sink.report(Rule.LIMIT_EXCEEDED, grown.offset, heap.refusal("checking the partition"));
        return;
      }
    }
  }

  // A shard is in bounds, so one of the head's own shape starts at zero.
  private void checkRole(Open overlay, TensorDescriptor member, String name, long offset) {
    boolean isBase = member.memberRole().orElseThrow() == MemberRole.BASE;
    if (isBase != (overlay.seen == 0)) {
      String found = isBase ? " is a base" : " is a correction";
      sink.report(
          Rule.OVERLAY_BASE_INVALID, offset, name + found + "; the base comes first, and once");
    } else if (isBase && !member.shape().equals(overlay.head.shape())) {
      sink.report(
          Rule.OVERLAY_BASE_INVALID,
          offset,
          name + " is " + member.shape() + "; the base must span " + overlay.head.shape());
    }
  }
}
