"""Shared memory: our pool, the peer's segments, and how long each range stays in use.

The collector runs a finalizer of this package on any thread, between any two bytecodes. So none
of them takes a lock that its own thread could hold, and none writes to a connection. A
KeyboardInterrupt can end a finalizer early, so blocks, charges and loans report their end through
a weak reference whose callback is `deque.append`, which runs no bytecode.
"""
