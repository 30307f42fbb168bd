"""The compiler: trace a function, simplify it, plan its loops and buffers, lower it, run it."""

from autograd.compiler.function import Compiled, compile

__all__ = ["Compiled", "compile"]
