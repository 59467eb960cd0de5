// The terms that sum.hip adds up.
__device__ int term(int index) { return index + 1; }
