// For a file compiled with --cuda-host-only, whose device code comes from another object as the symbol __hip_fatbin.
// Clang 19 alone looks for it under another name, and for a variable that nothing defines.
#pragma once

#if defined(__HIP__) && __clang_major__ == 19
asm(".set __hip_fatbin_, __hip_fatbin\n"
    ".comm __hip_gpubin_handle_, 8, 8");
#endif
