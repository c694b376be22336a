package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.DeviceGraph;
import io.hurray4j.runtime.StableView;
import io.hurray4j.runtime.spi.Step;
import io.hurray4j.runtime.spi.Step.Operand;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns views into steps, and notes what each slot's buffer must cover. */
public final class GraphBuilder implements DeviceGraph.Builder {
  private final Slots slots;
  private final List<Step> steps = new ArrayList<>();
  private final Map<DefaultStableSlot, DefaultDeviceGraph.Use> uses = new LinkedHashMap<>();

  GraphBuilder(Slots slots) {
    this.slots = slots;
  }

  @Override
  public GraphBuilder fill(StableView target, byte[] element) {
    DefaultStableView view = own(target);
    byte[] pattern = Scalars.copyOf(view.elementType(), element);
    if (view.length() > 0) {
      long rows = view.hasGaps() ? view.rows() : 1;
      long rowBytes = byteSize(view) / rows;
      steps.add(new Step.Fill(use(view, rowBytes, true), rows, rowBytes, pattern));
    }
    return this;
  }

  @Override
  public GraphBuilder copy(StableView source, StableView target) {
    DefaultStableView from = own(source);
    DefaultStableView to = own(target);
    if (byteSize(from) != byteSize(to)) {
      throw new IllegalArgumentException(
          "the source has " + byteSize(from) + " bytes; the target has " + byteSize(to));
    }
    if (from.hasGaps() && to.hasGaps() && from.rows() != to.rows()) {
      throw new IllegalArgumentException(
          "the source has " + from.rows() + " rows; the target has " + to.rows());
    }
    if (from.length() > 0) {
      long rows = from.hasGaps() ? from.rows() : to.hasGaps() ? to.rows() : 1;
      long rowBytes = byteSize(from) / rows;
      steps.add(new Step.Copy(use(from, rowBytes, false), use(to, rowBytes, true), rows, rowBytes));
    }
    return this;
  }

  @Override
  public DeviceGraph build() {
    return new DefaultDeviceGraph(slots, List.copyOf(steps), uses);
  }

  private DefaultStableView own(StableView view) {
    DefaultStableView own = (DefaultStableView) view;
    if (!own.slot().cell().peek().slots().equals(slots)) {
      throw new IllegalArgumentException("the view's slot belongs to another context");
    }
    return own;
  }

  private Operand use(DefaultStableView view, long rowBytes, boolean writes) {
    uses.merge(
        view.slot(), new DefaultDeviceGraph.Use(view.need(), writes), DefaultDeviceGraph.Use::and);
    long stride = view.hasGaps() ? view.rowStride() * view.elementBytes() : rowBytes;
    return new Operand(view.slot().unsafeAddress(), view.offset() * view.elementBytes(), stride);
  }

  private static long byteSize(DefaultStableView view) {
    return view.length() * view.elementBytes();
  }
}
