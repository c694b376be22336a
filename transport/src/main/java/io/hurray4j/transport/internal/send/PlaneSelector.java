package io.hurray4j.transport.internal.send;

import io.hurray4j.codec.BufferHandle;
import io.hurray4j.codec.Finding;
import io.hurray4j.codec.Rule;
import io.hurray4j.codec.TensorDescriptor;
import io.hurray4j.runtime.AccessPolicy;
import io.hurray4j.transport.Receipt;
import io.hurray4j.transport.TransferPath;
import io.hurray4j.transport.internal.connection.Composites;
import io.hurray4j.transport.internal.plane.DataPlane;
import io.hurray4j.transport.internal.plane.OutboundPart;
import io.hurray4j.transport.internal.wire.Message;
import io.hurray4j.transport.internal.wire.MessageCodec;
import io.hurray4j.transport.internal.wire.PeerCapabilities;
import io.hurray4j.transport.internal.wire.Refusal;
import io.hurray4j.transport.internal.wire.RequestedPlacement;
import io.hurray4j.validator.Validator;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Chooses each shipment's data plane, and the descriptors that the peer gets. A run of tensors with
 * one descriptor is negotiated, validated and encoded once.
 */
public final class PlaneSelector {
  private final PeerCapabilities peer;
  private final Validator validator;
  private final AccessPolicy policy;
  private final DataPlane socket;
  private List<DataPlane> lenders = List.of();
  private String whyNoLender;

  private @Nullable TensorDescriptor lastDescriptor;
  private @Nullable RequestedPlacement lastWish;
  private @Nullable SendPlan lastRoute;

  public PlaneSelector(
      PeerCapabilities peer,
      Validator validator,
      AccessPolicy policy,
      DataPlane socket,
      String whyNoLender) {
    this.peer = peer;
    this.validator = validator;
    this.policy = policy;
    this.socket = socket;
    this.whyNoLender = whyNoLender;
  }

  /** Adds the planes that copy nothing, the one for host memory first. */
  public void attach(List<DataPlane> planes) {
    lenders = planes;
  }

  public void cannotAttach(String reason) {
    whyNoLender = reason;
  }

  /** Returns why every transfer on this connection copies, or null if some need not. */
  @Nullable String whyAllCopy() {
    return lenders.isEmpty() ? whyNoLender : null;
  }

  /** Returns why a tensor came through the socket, as far as this end can tell. */
  public String whyReceivedCopy() {
    return lenders.isEmpty()
        ? whyNoLender
        : "the peer could not share the tensor's memory on this connection";
  }

  /** Returns the path of a tensor that has no bytes, on which both ends agree. */
  public TransferPath pathIfEmpty() {
    return (lenders.isEmpty() ? socket : lenders.getFirst()).path();
  }

  /** Refuses a copy that this end's policy, or the transfer's own, forbids. */
  public void requireCopyAllowed(AccessPolicy own, String reason) throws Refusal {
    if (own == AccessPolicy.ZERO_COPY || policy == AccessPolicy.ZERO_COPY) {
      throw new Refusal(Rule.WOULD_COPY, reason);
    }
  }

  void requireFits(Message message, String what) throws Refusal {
    long length = MessageCodec.payloadLength(message);
    if (length > peer.maxMessageBytes()) {
      throw new Refusal(
          Rule.MESSAGE_TOO_LARGE,
          what + " needs " + length + " bytes; the peer's limit is " + peer.maxMessageBytes());
    }
  }

  SendPlan route(OutboundTransfer shipment) throws Refusal {
    DataPlane plane = lenders.isEmpty() ? socket : lenderFor(shipment);
    String whyCopy = lenders.isEmpty() ? whyNoLender : whyNot(plane, shipment);
    if (whyCopy != null) {
      requireCopyAllowed(shipment.policy, whyCopy);
      plane = socket;
    }
    SendPlan route = remembered(shipment, plane, Optional.ofNullable(whyCopy));
    for (SendPlan.Part part : route.parts()) {
      requireFits(shipment.announcement(0, part), "the descriptor's message");
    }
    return route;
  }

  // The first buffer that has any bytes decides, since all the parts go one way.
  private DataPlane lenderFor(OutboundTransfer shipment) {
    for (OutboundPart parcel : shipment.parcels) {
      if (parcel.payloadBytes > 0) {
        for (DataPlane lender : lenders) {
          if (lender.serves(parcel.handle(0).deviceTag())) {
            return lender;
          }
        }
        break;
      }
    }
    return lenders.getFirst();
  }

  private static @Nullable String whyNot(DataPlane plane, OutboundTransfer shipment) {
    for (OutboundPart parcel : shipment.parcels) {
      for (int i = 0; i < parcel.bufferCount(); i++) {
        BufferHandle handle = parcel.handle(i);
        if (handle.byteSize() == 0) {
          continue;
        }
        if (!shipment.wish.isMetBy(handle)) {
          return "it is on " + handle.deviceTag() + " and is wanted on " + shipment.wish.device();
        }
        String why =
            plane.serves(handle.deviceTag())
                ? plane.whyNot(parcel, i, shipment.wish)
                : "the parts are on more than one device";
        if (why != null) {
          return why;
        }
      }
    }
    return null;
  }

  private SendPlan remembered(OutboundTransfer shipment, DataPlane plane, Optional<String> whyCopy)
      throws Refusal {
    if (shipment.parcels.size() > 1) {
      return build(shipment, plane, whyCopy);
    }
    TensorDescriptor descriptor = shipment.parcels.getFirst().descriptor;
    if (lastRoute == null
        || !lastRoute.plane().equals(plane)
        || !lastRoute.receipt().copyReason().equals(whyCopy)
        || !descriptor.equals(lastDescriptor)
        || !shipment.wish.equals(lastWish)) {
      lastRoute = build(shipment, plane, whyCopy);
      lastDescriptor = descriptor;
      lastWish = shipment.wish;
    }
    return lastRoute;
  }

  private SendPlan build(OutboundTransfer shipment, DataPlane plane, Optional<String> whyCopy)
      throws Refusal {
    List<TensorDescriptor> descriptors = new ArrayList<>();
    List<SendPlan.Part> parts = new ArrayList<>();
    for (OutboundPart parcel : shipment.parcels) {
      TensorDescriptor declared =
          peer.place(parcel.descriptor, shipment.wish).withBuffers(plane::declare);
      Optional<Finding> error = validator.validate(declared).firstError();
      if (error.isPresent()) {
        throw new Refusal(error.get());
      }
      peer.requireLayout(declared.layout().toByte(), shipment.wish);
      descriptors.add(declared);
      parts.add(new SendPlan.Part(declared.encode(), Composites.payloadBytes(declared)));
    }
    return new SendPlan(plane, parts, new Receipt(descriptors, plane.path(), whyCopy));
  }
}
