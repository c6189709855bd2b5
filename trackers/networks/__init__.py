"""Networks, their download and their runners. Only building one, or running it on a GPU, imports torch."""

import os

# ONNX Runtime reads this when it is loaded. Without it, it reports each use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
