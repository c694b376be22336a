"""Conversions between Hurray tensors and the arrays of NumPy, PyTorch and DLPack."""
