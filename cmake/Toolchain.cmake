# The compiler, its flags, and where ROCm's parts are.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 20)
  message(FATAL_ERROR "Coxa builds with clang 20 or later, which also compiles its kernels. Set CMAKE_CXX_COMPILER.")
endif()
file(REAL_PATH "${CMAKE_CXX_COMPILER}" clang)
cmake_path(GET clang PARENT_PATH COXA_CLANG_FOLDER)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
add_link_options(-fuse-ld=lld)
# An enclosing project's C compiler may be the machine's. CMake would put its folders, and so its older C++ library,
# first in each link that has any C in it.
set(CMAKE_C_IMPLICIT_LINK_DIRECTORIES "")
set(CMAKE_C_IMPLICIT_LINK_LIBRARIES "")

set(COXA_SANITIZE "" CACHE STRING "Sanitizers for the host code, as for -fsanitize")
if(COXA_SANITIZE)
  add_compile_options(-fsanitize=${COXA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -gline-tables-only
    -Wno-option-ignored -Wno-unused-command-line-argument)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-resource-dir OUTPUT_VARIABLE resources
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  add_link_options(-fsanitize=${COXA_SANITIZE} -shared-libsan "LINKER:-rpath,${resources}/lib/linux")
  set(CMAKE_CXX_FLAGS_RELEASE -O1)
endif()

find_package(Threads REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
find_package(hsa-runtime64 REQUIRED)

# The folder that holds ROCR also holds the C++ library that it was built against.
get_target_property(COXA_ROCR_LIBRARY hsa-runtime64::hsa-runtime64 LOCATION)
cmake_path(GET COXA_ROCR_LIBRARY PARENT_PATH COXA_DEPS_LIBDIR)
find_path(COXA_DEVICE_LIBS ocml.bc PATH_SUFFIXES lib/amdgcn/bitcode amdgcn/bitcode REQUIRED)
