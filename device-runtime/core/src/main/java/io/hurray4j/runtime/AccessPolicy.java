package io.hurray4j.runtime;

/** What an access to {@link Bytes} may do in order to succeed. */
public enum AccessPolicy {
  /** It may load lazy storage, and copy shared or imported storage before a write. The default. */
  ALLOW_COPY,
  /** It uses the memory as it is, or throws {@link WouldCopyException} and changes nothing. */
  ZERO_COPY
}
