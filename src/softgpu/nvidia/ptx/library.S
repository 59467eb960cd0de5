  .section .rodata
  .globl coxa_ptx_library
  .hidden coxa_ptx_library
coxa_ptx_library:
  .incbin "library.ptx"
  .byte 0
  .section .note.GNU-stack, "", @progbits
