package io.hurray4j.validator;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.MemoryClass;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.SyncMode;
import io.hurray4j.codec.internal.container.ContentSink;
import io.hurray4j.codec.internal.handle.HandleLayout;
import io.hurray4j.codec.internal.handle.HandleTags;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Checks the rules that depend on the transport and on the agreed private tags. */
final class ContextRules implements ContentSink {
  private final Transport transport;
  private final boolean privateAgreed;
  private final Consumer<Finding> findings;

  ContextRules(Transport transport, boolean privateAgreed, Consumer<Finding> findings) {
    this.transport = transport;
    this.privateAgreed = privateAgreed;
    this.findings = findings;
  }

  @Override
  public void report(Finding finding) {
    findings.accept(finding);
  }

  @Override
  public void onPrivateTag(String what, long offset) {
    if (!privateAgreed) {
      report(Rule.PRIVATE_NOT_AGREED, offset, "found " + what + "; private tags were not agreed");
    }
  }

  @Override
  public void onHandle(long byteSize, long fields, long offset) {
    DeviceTag device = HandleTags.DEVICES.find(HandleLayout.device(fields));
    SyncMode mode = HandleTags.SYNC_MODES.find(HandleLayout.syncMode(fields));
    MemoryClass memoryClass = HandleTags.CLASSES.find(HandleLayout.memoryClass(fields));
    if (byteSize != 0) {
      checkAlignment(HandleLayout.alignment(fields), device, offset + HandleLayout.ALIGNMENT);
    }
    if (device != null && device.isPrivate()) {
      onPrivateTag("device " + device, offset + HandleLayout.DEVICE);
    }
    // On the CPU any other mode is wrong on every transport, which the codec has reported.
    if (mode != null && mode != SyncMode.PRODUCER_SYNCED && device != DeviceTag.Named.CPU) {
      checkSyncMode(mode, device, offset + HandleLayout.SYNC_MODE);
    }
    if (memoryClass != null && memoryClass.isPrivate()) {
      onPrivateTag("memory class " + memoryClass, offset + HandleLayout.MEMORY_CLASS);
    }
  }

  private void checkAlignment(long alignment, @Nullable DeviceTag device, long offset) {
    boolean legalButSmall =
        Long.bitCount(alignment) == 1
            && alignment >= BufferHandle.MIN_ALIGNMENT
            && alignment < BufferHandle.PAGE_ALIGNMENT;
    boolean onAccelerator = device instanceof DeviceTag.Named && device != DeviceTag.Named.CPU;
    if (legalButSmall && (onAccelerator || transport == Transport.IPC)) {
      String where = onAccelerator ? "on " + device : "shared between processes";
      report(
          Rule.ALIGNMENT_BELOW_PAGE,
          offset,
          "alignment is " + alignment + "; a buffer " + where + " should have 4096 or more");
    }
  }

  private void checkSyncMode(SyncMode mode, @Nullable DeviceTag device, long offset) {
    String why =
        switch (transport) {
          case IN_PROCESS -> null;
          case NETWORK -> "between machines it must be producer_synced";
          case IPC -> whyNotBetweenProcesses(mode, device);
        };
    if (why != null) {
      report(Rule.SYNC_MODE_NOT_ON_TRANSPORT, offset, "sync mode is " + mode + "; " + why);
    }
  }

  private static @Nullable String whyNotBetweenProcesses(
      SyncMode mode, @Nullable DeviceTag device) {
    if (mode == SyncMode.CONSUMER_STREAM) {
      return "no device can export a stream to another process";
    }
    // What a private device can export is part of the agreement.
    return device instanceof DeviceTag.Named named && !exportsEvents(named)
        ? device + " cannot export an event to another process"
        : null;
  }

  private static boolean exportsEvents(DeviceTag.Named device) {
    return switch (device) {
      case CUDA, ROCM, METAL, VULKAN, LEVEL_ZERO -> true;
      case CPU, WEBGPU, HEXAGON, OPENCL -> false;
    };
  }
}
