"""Policies and episodes in other tools' formats: ONNX and Minari."""
