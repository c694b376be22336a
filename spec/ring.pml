/* A model of one ring and its socket, as ring.md describes them. check-ring runs it.
 *
 * The writer sends MESSAGES numbers, each by either way, and then says nothing more. The reader
 * polls and sleeps as it pleases. It must get them all, in order; so if one is left in the ring of
 * a sleeper, Spin finds an invalid end state. A record is one cell, and so is a message on the
 * socket. Memory is sequentially consistent, as acquire, release and compare-and-swap make the slots.
 */
#define MESSAGES 7
#define CELLS 3
#define CLOSED 0
#define OPEN 1
#define RECORD 2 /* Plus the mark. */

byte slot[CELLS];
byte payload[CELLS];
byte readerPosition;
chan socket = [MESSAGES] of { byte };

active proctype writer() {
  byte number, position, sent;
  bool published;
  do
  :: number == MESSAGES -> break
  :: else ->
    published = false;
    if
    :: skip /* Too large for a record. */
    :: slot[position % CELLS] == OPEN && position + 2 - readerPosition <= CELLS ->
      payload[position % CELLS] = number;
      slot[(position + 1) % CELLS] = OPEN;
#ifdef FAULT_STORE_FOR_PUBLISH
      slot[position % CELLS] = RECORD + sent;
      published = true
#else
      atomic {
        published = slot[position % CELLS] == OPEN;
        slot[position % CELLS] = (published -> RECORD + sent : slot[position % CELLS])
      }
#endif
    fi;
    if
    :: published -> position++
    :: else -> socket ! number; sent++
    fi;
    number++
  od
}

#define SLOT slot[position % CELLS]

inline deliver(number) {
  assert(number == expected);
  expected++
}

inline takeRecord() {
  deliver(payload[position % CELLS]);
  position++;
  readerPosition = position
}

inline readSocket() {
  socket ? message;
#ifndef FAULT_NO_MERGE
  do
  :: seen = SLOT;
    if
    :: open && seen == RECORD + taken -> takeRecord()
    :: else -> break
    fi
  od;
#endif
  deliver(message);
  taken++
}

active proctype reader() {
  byte expected, position, taken, message, seen;
  bool open;
  do
  :: expected == MESSAGES -> break
  :: else ->
    if
    :: !open -> SLOT = OPEN; open = true
    :: open && SLOT == RECORD + taken -> takeRecord()
    :: nempty(socket) -> readSocket()
    :: skip -> /* Try to sleep. */
#ifdef FAULT_STORE_FOR_SLEEP
      if
      :: open && SLOT == OPEN -> SLOT = CLOSED; open = false
      :: else
      fi;
#else
      atomic {
        if
        :: open && SLOT == OPEN -> SLOT = CLOSED; open = false
        :: else
        fi
      };
#endif
      if
      :: !open || SLOT > RECORD + taken -> readSocket() /* Blocks until the socket wakes it. */
      :: else
      fi
    fi
  od
}
