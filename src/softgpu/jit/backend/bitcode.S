# Embeds the routines' bitcode.
  .section .rodata.coxa_routine_bitcode, "a"
  .balign 8
  .globl coxa_routine_bitcode, coxa_routine_bitcode_end
  .hidden coxa_routine_bitcode, coxa_routine_bitcode_end
coxa_routine_bitcode:
  .incbin "routines.bc"
coxa_routine_bitcode_end:
  .section .note.GNU-stack, "", @progbits
