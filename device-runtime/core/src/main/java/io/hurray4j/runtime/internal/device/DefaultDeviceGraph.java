package io.hurray4j.runtime.internal.device;

import io.hurray4j.runtime.DeviceGraph;
import io.hurray4j.runtime.internal.ownership.DriverResource;
import io.hurray4j.runtime.internal.ownership.RefCounted;
import io.hurray4j.runtime.internal.ownership.Reference;
import io.hurray4j.runtime.spi.Program;
import io.hurray4j.runtime.spi.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Implements {@link DeviceGraph}: a program that the driver compiled, and the slots that it reads.
 */
public final class DefaultDeviceGraph implements DeviceGraph {
  /** What the steps do through one slot. */
  record Use(SlotCell.Need need, boolean writes) {
    Use and(Use other) {
      return new Use(need.and(other.need), writes || other.writes);
    }
  }

  private record Binding(SlotCell cell, Use use) {}

  private final Slots slots;
  private final List<Step> steps;
  private final List<Binding> bindings = new ArrayList<>();
  private @Nullable DriverResource<Program> program;
  private final Reference<DriverResource<List<Binding>>> bound;

  DefaultDeviceGraph(Slots slots, List<Step> steps, Map<DefaultStableSlot, Use> uses) {
    this.slots = slots;
    this.steps = steps;
    synchronized (slots) {
      try {
        uses.forEach(
            (slot, use) -> {
              SlotCell cell = slot.cell().retain();
              bindings.add(new Binding(cell, use));
              cell.needs().add(use.need);
            });
        if (!steps.isEmpty()) {
          program = new DriverResource<>(slots.context().driver().compile(steps), Program::close);
        }
      } catch (RuntimeException | Error failure) {
        unbind(slots, bindings, program);
        throw failure;
      }
    }
    DriverResource<Program> compiled = program;
    this.bound =
        new Reference<>(
            new DriverResource<>(bindings, all -> unbind(slots, all, compiled)), "graph");
  }

  @Override
  public void replay() {
    synchronized (slots) {
      bound.use(
          ignored -> {
            if (program != null) {
              launch(program);
            }
          });
    }
  }

  private void launch(DriverResource<Program> compiled) {
    List<DeviceAllocation> allocations = new ArrayList<>();
    Set<DefaultDeviceStream> streams = new LinkedHashSet<>();
    Map<DefaultDeviceBuffer, Use> placed = new LinkedHashMap<>();
    Map<Long, Long> addresses = new HashMap<>();
    for (Binding binding : bindings) {
      allocations.add(binding.cell.word().allocation().peek());
      DefaultDeviceBuffer buffer = binding.cell.require(binding.use.need);
      if (buffer != null) {
        buffer.checkAccess(binding.use.writes);
        allocations.add(buffer.allocation().peek());
        streams.add(buffer.stream());
        placed.put(buffer, binding.use);
        addresses.put(binding.cell.address(), buffer.address());
      }
    }
    for (int i = 0; i < steps.size(); i++) {
      if (steps.get(i) instanceof Step.Copy copy && overlaps(copy, addresses)) {
        throw new IllegalStateException("the two ends of the copy in step " + i + " overlap");
      }
    }
    List<RefCounted> held = new ArrayList<>(allocations);
    held.add(compiled);
    DefaultDeviceStream own = slots.context().stream();
    streams.forEach(own::orderAfter);
    own.enqueue(
        held,
        queue -> {
          placed.forEach((buffer, use) -> buffer.recheckAccess(use.writes));
          queue.launch(
              compiled.value(),
              allocations.stream().map(each -> each.location().memory()).toList());
        });
    placed.keySet().forEach(buffer -> buffer.orderAfter(own));
  }

  // Row by row where the spans meet, since tiles that lie side by side interleave.
  private static boolean overlaps(Step.Copy copy, Map<Long, Long> addresses) {
    Long source = addresses.get(copy.source().slotAddress());
    Long target = addresses.get(copy.target().slotAddress());
    if (source == null || target == null) {
      return false;
    }
    long a = source + copy.source().offset();
    long b = target + copy.target().offset();
    long lastA = a + (copy.rows() - 1) * copy.source().rowStride();
    long lastB = b + (copy.rows() - 1) * copy.target().rowStride();
    while (a <= lastA && b <= lastB && a < lastB + copy.rowBytes() && b < lastA + copy.rowBytes()) {
      if (Math.abs(a - b) < copy.rowBytes()) {
        return true;
      } else if (a < b) {
        a += copy.source().rowStride();
      } else {
        b += copy.target().rowStride();
      }
    }
    return false;
  }

  @Override
  public void close() {
    bound.close();
  }

  // Static, so that the leak detector can run it without keeping the graph reachable.
  private static void unbind(
      Slots slots, List<Binding> bindings, @Nullable DriverResource<Program> program) {
    synchronized (slots) {
      for (Binding binding : bindings) {
        binding.cell.needs().remove(binding.use.need);
        binding.cell.release();
      }
      if (program != null) {
        program.release();
      }
    }
  }
}
