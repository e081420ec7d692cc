"""Lets an unmodified Megatron-LM train on CPUs. Python runs this file at its start.

It needs this folder and the one above on PYTHONPATH, as `train` puts them. Nothing is patched
until the program imports torch.
"""

import os
import sys

from on_cpu.import_hooks import ImportHooks

os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("NO_VCS_VERSION", "1")
sys.meta_path.insert(0, ImportHooks())
