"""What every fast path shares: compilation, SIMD vectors, memory and threads."""
