// All that a very old ROCR has in common with a current one.
__attribute__((visibility("default"))) int hsa_init(void) { return 0; }
