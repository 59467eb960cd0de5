find_path(COXA_MSGPACK_HEADERS msgpack/unpack.hpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)

# Reading images needs no device, so tools and tests link this part alone.
add_library(coxa_images STATIC bundle.cpp code_object.cpp elf.cpp image.cpp metadata.cpp occupancy.cpp target_id.cpp)
target_link_libraries(coxa_images PUBLIC coxa_base coxa_headers PRIVATE ZLIB::ZLIB zstd::libzstd_shared)
target_include_directories(coxa_images SYSTEM PRIVATE "${COXA_MSGPACK_HEADERS}")
target_compile_definitions(coxa_images PRIVATE MSGPACK_NO_BOOST)
coxa_precompile(coxa_images)

set(loader library.cpp managed_variable.cpp module.cpp registry.cpp)
list(TRANSFORM loader PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(COXA_LOADER_SOURCES ${loader} PARENT_SCOPE)
