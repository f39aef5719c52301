"""Policy networks: one graph of layers, run by compiled code, by torch or in ONNX."""
