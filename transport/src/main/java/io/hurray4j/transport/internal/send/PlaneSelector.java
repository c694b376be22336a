package io.hurray4j.transport.internal.send;

import static java.util.Objects.requireNonNullElse;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.DeviceTag;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.connection.RecentCache;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.plane.Planes;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.PeerCapabilities;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import io.hurray4j.validator.Validator;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Chooses each tensor's data plane, and the descriptors that the peer gets. A descriptor that was
 * sent lately is not negotiated, validated and encoded again.
 */
final class PlaneSelector {
  private record Known(TensorDescriptor descriptor, RequestedPlacement placement, SendPlan plan) {}

  private final Planes planes;
  private final PeerCapabilities peer;
  private final Validator validator;
  private final RecentCache<Known> recent = new RecentCache<>();

  PlaneSelector(Planes planes, PeerCapabilities peer, Validator validator) {
    this.planes = planes;
    this.peer = peer;
    this.validator = validator;
  }

  SendPlan plan(OutboundTransfer transfer) throws Refusal {
    DataPlane plane = planes.copying();
    String whyCopy = planes.whyCannotLend();
    if (whyCopy == null) {
      DeviceTag device = deviceOf(transfer);
      whyCopy = "this connection cannot share that device's memory";
      for (DataPlane lender : planes.lending()) {
        whyCopy = lender.serves(device) ? whyNot(lender, transfer) : whyCopy;
        if (whyCopy == null) {
          plane = lender;
          break;
        }
      }
    }
    if (whyCopy != null) {
      planes.requireCopyAllowed(transfer.policy(), whyCopy);
    }
    SendPlan plan = recall(transfer, plane, Optional.ofNullable(whyCopy));
    for (SendPlan.Part part : plan.parts()) {
      peer.requireFits(transfer.announcement(0, part), "the descriptor's message");
    }
    return plan;
  }

  /** Plans a tensor that goes in an inline message. */
  SendPlan planInline(OutboundTransfer transfer) throws Refusal {
    String whyCopy = requireNonNullElse(planes.whyAllCopy(), Message.Inline.COPY_REASON);
    return recall(transfer, planes.copying(), Optional.of(whyCopy));
  }

  // The first part that has any bytes decides, since all the parts go one way.
  private static DeviceTag deviceOf(OutboundTransfer transfer) {
    for (OutboundPart part : transfer.parts()) {
      if (part.payloadBytes() > 0) {
        return part.handle(0).deviceTag();
      }
    }
    return DeviceTag.CPU;
  }

  private static @Nullable String whyNot(DataPlane plane, OutboundTransfer transfer) {
    RequestedPlacement placement = transfer.placement();
    for (OutboundPart part : transfer.parts()) {
      for (int i = 0; i < part.bufferCount(); i++) {
        BufferHandle handle = part.handle(i);
        if (handle.byteSize() == 0) {
          continue;
        }
        if (!placement.isMetBy(handle)) {
          return "it is on " + handle.deviceTag() + " and is wanted on " + placement.device();
        }
        String why =
            plane.serves(handle.deviceTag())
                ? plane.whyNot(part, i, placement)
                : "the parts are on more than one device";
        if (why != null) {
          return why;
        }
      }
    }
    return null;
  }

  private SendPlan recall(OutboundTransfer transfer, DataPlane plane, Optional<String> whyCopy)
      throws Refusal {
    if (transfer.partCount() > 1) {
      return build(transfer, plane, whyCopy);
    }
    TensorDescriptor descriptor = transfer.parts().getFirst().descriptor();
    Known known =
        recent.find(
            earlier ->
                earlier.plan.plane().equals(plane)
                    && earlier.descriptor.equals(descriptor)
                    && earlier.placement.equals(transfer.placement())
                    && earlier.plan.receipt().copyReason().equals(whyCopy));
    if (known != null) {
      return known.plan;
    }
    SendPlan plan = build(transfer, plane, whyCopy);
    if (descriptor.encodedLength() <= RecentCache.LARGEST_DESCRIPTOR_BYTES) {
      recent.add(new Known(descriptor, transfer.placement(), plan));
    }
    return plan;
  }

  private SendPlan build(OutboundTransfer transfer, DataPlane plane, Optional<String> whyCopy)
      throws Refusal {
    List<TensorDescriptor> descriptors = new ArrayList<>();
    List<SendPlan.Part> parts = new ArrayList<>();
    for (OutboundPart part : transfer.parts()) {
      TensorDescriptor declared =
          peer.place(part.descriptor(), transfer.placement()).withBuffers(plane::declare);
      Optional<Finding> error = validator.validate(declared).firstError();
      if (error.isPresent()) {
        throw new Refusal(error.get());
      }
      peer.requireLayout(declared.layout().toByte(), transfer.placement());
      descriptors.add(declared);
      parts.add(new SendPlan.Part(declared.encode(), Composites.payloadBytes(declared)));
    }
    return new SendPlan(plane, parts, new Receipt(descriptors, plane.path(), whyCopy));
  }
}
