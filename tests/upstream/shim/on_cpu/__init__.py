"""The CPU shim: torch.cuda becomes the CPU and NCCL becomes gloo, and the training is real."""
