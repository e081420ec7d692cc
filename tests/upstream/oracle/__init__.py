"""Runs a checkout of Megatron-LM or Megatron-Bridge on a CPU, to learn what it accepts.

The commands need only the standard library. They start a worker (`worker`, `__main__`) in a Python
that has PyTorch, and only the worker imports the checkout and the stand-ins.
"""
