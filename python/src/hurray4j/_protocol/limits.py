"""The fixed limits of docs/limits.md."""

MAX_MESSAGE_BYTES = 4 << 20
MAX_DESCRIPTOR_BYTES = 1 << 20
MAX_OPEN_STREAMS = 1024
MAX_LEASES = 262_144
MAX_NAME_BYTES = 1024
MAX_CALL_TENSORS = 4096
MAX_GROUP_TENSORS = 1_000_000
MAX_LISTED_KEYS = 1000
# The names and descriptors of the tensors in one peer's open streams, together.
MAX_OPEN_HEADER_BYTES = 64 << 20
# A server stops reading from a peer for which this many bytes of answers wait.
MAX_QUEUED_ANSWER_BYTES = 4 << 20
