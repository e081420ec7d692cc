"""The GPUs that a case may name, with their compute capabilities."""

CAPABILITIES = {
    "a100": (8, 0),
    "h100": (9, 0),
    "h200": (9, 0),
    "gh200": (9, 0),
    "b200": (10, 0),
    "gb200": (10, 0),
    "b300": (10, 3),
    "gb300": (10, 3),
    "r100": (10, 7),
    "vr200": (10, 7),
}
