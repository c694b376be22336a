"""GPU memory, through NVIDIA's driver alone.

Nothing here starts the driver before a GPU tensor is used, so a process may still fork until then.
As in _memory, a finalizer takes no lock. It calls no driver either, but leaves that to the reaper.
"""
