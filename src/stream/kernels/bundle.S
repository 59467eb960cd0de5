# Embeds the built-in kernels' offload bundle.
  .section .rodata.coxa_kernel_bundle, "a"
  .balign 4096
  .globl coxa_kernel_bundle
  .hidden coxa_kernel_bundle
coxa_kernel_bundle:
  .incbin "builtin.bundle"
  .section .note.GNU-stack, "", @progbits
