"""Writing LLVM IR: vectors, the instructions of each elementwise op, and whole modules."""
