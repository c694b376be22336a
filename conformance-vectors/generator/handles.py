"""Buffer handles and buffer tables."""

from suite import Section
from tensors import CLASSES, DEVICES, SYNC_MODES, buffer
from wire import U32, U64, handle, table

PRIVATE = range(0xF0, 0xFF)
CUDA, ROCM = 1, 2
GPU = buffer(192, 4096, CUDA)

# buffer-protocol.md, Per-Device Validity, in the order of the device tags.
ALLOWED = ["012", "0123", "0123", "012", "0123", "0", "012", "0123", "012"]


def label(names: list[str], tag: int) -> str:
    return names[tag] if tag < len(names) else f"private-{tag:02x}"


def handles(s: Section) -> None:
    for group in (sizes, alignments, tags, pairs, sync_modes, agreement):
        group(s)


def sizes(s: Section) -> None:
    s.clause = "buffer-protocol.md#buffer-handle"
    for size in (
        192,
        0,
        1,
        2**31 - 1,
        2**31,
        U32,
        2**32,
        2**53 + 1,
        2**63 - 1,
        2**63,
        U64,
    ):
        s.accept(f"size/{size}", handle(buffer(size)))
    s.accept("size/little-endian", handle(buffer(0x0807060504030201)))
    s.accept("length/16", whole := handle(buffer(192)))
    for length in range(16):
        s.refuse(f"length/{length}", whole.cut(length), "HANDLE_TRUNCATED")
    with s.ruling("Bytes after a lone handle are a warning"):
        s.accept("length/17", whole.then(b"\0"), "TRAILING_BYTES")
    for value in (0x01, 0x80, 0xFF):
        changed = handle(buffer(192), handle_reserved=value)
        s.refuse(f"reserved-byte/{value:02x}", changed, "RESERVED_BYTE_SET")


def alignments(s: Section) -> None:
    s.clause = "buffer-protocol.md#minimum-alignment"
    for alignment in (1 << bit for bit in reversed(range(32))):
        sample = handle(buffer(1, alignment))
        s.check(f"alignment/{alignment}", sample, alignment >= 64, "ALIGNMENT_BELOW_MINIMUM")
    for size in (2**32, 2**63):
        s.refuse(f"alignment/32-size-{size}", handle(buffer(size, 32)), "ALIGNMENT_BELOW_MINIMUM")
    odd = "ALIGNMENT_NOT_POWER_OF_TWO"
    for alignment in (65, 96, 127, 192, 4095, 4097, 2**31 - 1, 2**31 + 1, 2**31 + 64, U32):
        s.refuse(f"alignment/{alignment}", handle(buffer(1, alignment)), odd)
    for alignment in (0, 63):
        sample = handle(buffer(1, alignment))
        s.refuse(f"alignment/{alignment}", sample, odd, "ALIGNMENT_BELOW_MINIMUM")

    s.clause = "buffer-protocol.md#empty-buffers"
    for alignment in (2**31, 32, 2, 1):
        with s.ruling("An empty buffer may have any power of two", alignment < 64):
            s.accept(f"empty/alignment-{alignment}", handle(buffer(0, alignment)).read_only())
    for alignment in (0, 3, 65):
        s.refuse(f"empty/alignment-{alignment}", handle(buffer(0, alignment)), odd)

    for place, device, transport in (("cuda", CUDA, "in-process"), ("ipc", 0, "ipc")):
        with s.given(transport=transport):
            s.clause = "buffer-protocol.md#empty-buffers"
            s.accept(f"page/{place}-empty", handle(buffer(0, 64, device)).read_only())
            s.clause = "buffer-protocol.md#page-alignment-for-gpu-and-ipc"
            s.accept(f"page/{place}-4096", handle(buffer(1, 4096, device)))
            with s.ruling("Page alignment binds writers; a reader takes 64"):
                for alignment in (2048, 64):
                    sample = handle(buffer(1, alignment, device))
                    s.accept(f"page/{place}-{alignment}", sample, "ALIGNMENT_BELOW_PAGE")


def tags(s: Section) -> None:
    spaces = [
        ("device", "device-tags", "DEVICE_TAG", 0x08, [0xEF]),
        ("sync_mode", "sync_mode-values", "SYNC_MODE", 0x02, [0xEF, 0xF0, 0xFE]),
        ("memory_class", "memory-class-values", "MEMORY_CLASS", 0x03, [0xEF]),
    ]
    for field, anchor, code, last, reserved in spaces:
        s.clause = f"buffer-protocol.md#{anchor}"
        s.accept(f"{field}/{last:02x}", handle(GPU | {field: last}))
        for tag in (last + 1, 0x7F, 0x80, *reserved):
            s.refuse(f"{field}/{tag:02x}", handle(GPU, **{field: tag}), f"RESERVED_{code}")
        s.refuse(f"{field}/ff", handle(GPU, **{field: 0xFF}), f"INVALID_{code}")


def pairs(s: Section) -> None:
    s.clause = "buffer-protocol.md#per-device-validity"
    for device in (*range(len(DEVICES)), *PRIVATE):
        for cls in (*range(len(CLASSES)), *PRIVATE):
            allowed = [0, *PRIVATE] if device in PRIVATE else map(int, ALLOWED[device])
            name = f"pair/{label(DEVICES, device)}/{label(CLASSES, cls)}"
            with s.given(allow_private=device in PRIVATE or cls in PRIVATE):
                sample = handle(buffer(192, 4096, device, 0, cls))
                s.check(name, sample, cls in allowed, "MEMORY_CLASS_NOT_ON_DEVICE")


def sync_modes(s: Section) -> None:
    s.clause = "buffer-protocol.md#producer-requirement"
    for device in (*range(len(DEVICES)), 0xF0, 0xFE):
        for sync, mode in enumerate(SYNC_MODES):
            with s.given(allow_private=device in PRIVATE):
                sample = handle(buffer(64, 4096, device, sync))
                name = f"sync/{label(DEVICES, device)}/{mode}"
                s.check(name, sample, device != 0 or sync == 0, "SYNC_MODE_ON_CPU")

    s.clause = "buffer-protocol.md#per-transport-constraints"
    code = "SYNC_MODE_NOT_ON_TRANSPORT"
    with s.given(transport="network"):
        s.accept("network/cpu", handle(buffer(192)))
        for sync, mode in enumerate(SYNC_MODES):
            s.check(f"network/{mode}", handle(GPU | {"sync_mode": sync}), sync == 0, code)
    with s.given(transport="ipc"):
        for device in (CUDA, ROCM):
            s.accept(f"ipc/{DEVICES[device]}/event", handle(buffer(192, 4096, device, 1)))
        with s.ruling("No device exports streams; WebGPU, Hexagon and OpenCL export no events"):
            s.refuse("ipc/cuda/consumer_stream", handle(GPU | {"sync_mode": 2}), code)
            for device, name in list(enumerate(DEVICES))[3:]:
                exports = name in ("metal", "vulkan", "level_zero")
                s.check(f"ipc/{name}/event", handle(buffer(192, 4096, device, 1)), exports, code)
            with s.given(allow_private=True):
                s.accept("ipc/private/event", handle(buffer(192, 4096, 0xF0, 1)))


def agreement(s: Section) -> None:
    s.clause = "buffer-protocol.md#device-tags"
    for device, cls in ((0xF0, 0), (0xFE, 0), (0xF0, 0xFE)):
        sample = handle(buffer(64, 4096, device, 0, cls))
        with s.given(allow_private=True):
            s.accept(f"private/{device:02x}-{cls:02x}-agreed", sample)
        with s.ruling("A private device that was not agreed is refused", cls == 0):
            s.refuse(f"private/{device:02x}-{cls:02x}-not-agreed", sample, "PRIVATE_NOT_AGREED")


def tables(s: Section) -> None:
    s.clause = "metadata.md#buffer-table"
    with s.given(
        may_refuse="Only a composite's head has no buffers, and a table does not say whose it is"
    ):
        s.accept("count/0", table([]))
    for count in (255, 128, 127, 1, 2):
        s.accept(f"count/{count}", table([buffer(size) for size in range(count)]))
    two = table([buffer(0), buffer(1)])
    for length in (0, 1, 17, 32):
        s.refuse(f"cut-at-{length}", two.cut(length), "TABLE_TRUNCATED", "HANDLE_TRUNCATED")
    with s.ruling("Bytes after a lone table are a warning"):
        s.accept("one-byte-after", two.then(b"\0"), "TRAILING_BYTES")
    s.clause = "buffer-protocol.md#minimum-alignment"
    s.refuse("bad-last-handle", table([buffer(0), buffer(1, 32)]), "ALIGNMENT_BELOW_MINIMUM")

    s.clause = "buffer-protocol.md#device-colocation"
    s.accept("mixed/sync-modes-and-alignments", table([GPU, buffer(8, 8192, CUDA, 1)]))
    s.accept("mixed/nothing", table([GPU, GPU, GPU]))
    for position in range(3):
        for what, field, code in (
            ("devices", "device", "MIXED_DEVICES"),
            ("classes", "memory_class", "MIXED_MEMORY_CLASSES"),
        ):
            mixed = [GPU | {field: 2} if n == position else GPU for n in range(3)]
            s.refuse(f"mixed/{what}-at-{position}", table(mixed), code)
    s.refuse("mixed/empty-buffer-on-cpu", table([GPU, GPU, buffer(0)]), "MIXED_DEVICES")
