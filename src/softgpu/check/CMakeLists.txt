find_package(nlohmann_json REQUIRED)
find_path(COXA_LIBDW_HEADERS elfutils/libdw.h REQUIRED)
find_library(COXA_LIBDW dw REQUIRED)
find_library(COXA_LIBELF elf REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(coxa_check STATIC ${sources})
target_include_directories(coxa_check SYSTEM PRIVATE "${COXA_LIBDW_HEADERS}")
target_link_libraries(coxa_check PUBLIC coxa_cpu
  PRIVATE "${COXA_LIBDW}" "${COXA_LIBELF}" nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
file(GLOB_RECURSE by_lane CONFIGURE_DEPENDS access_check.cpp edge_reads.cpp footprint.cpp group_*.cpp history/*.cpp unset/*.cpp)
set_source_files_properties(${by_lane} PROPERTIES COMPILE_OPTIONS "${COXA_LANE_OPTIONS}")
coxa_precompile(coxa_check LIKE coxa_isa)
