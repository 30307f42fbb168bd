"""The WebAssembly back end: functions and their state, for a page to run without Python."""

from autograd.compiler.wasm.exporting import export

__all__ = ["export"]
