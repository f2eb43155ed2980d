"""How the engine is compiled. Every use of Numba and of LLVM is in this folder."""
