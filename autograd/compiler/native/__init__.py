"""From a plan to LLVM IR, and from there to machine code."""
