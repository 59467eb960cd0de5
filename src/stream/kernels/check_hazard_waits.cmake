# On gfx12 a scalar register that a vector instruction has read may be read stale after its next write, unless the
# compiler puts a wait between them. Our kernels have such pairs, so a compiler that knows of this leaves its mark.
execute_process(COMMAND "${OBJDUMP}" -d "${CODE}" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
if(NOT listing MATCHES s_wait_alu)
  message(FATAL_ERROR "${CODE} has no s_wait_alu: this clang's code is unsafe on gfx12. Build with clang 22.")
endif()
