# abi.c is static assertions alone, so building it is the test.
add_library(headers_abi OBJECT abi.c)
target_link_libraries(headers_abi PRIVATE coxa_headers)

foreach(version 507 700 800)
  add_library(headers_version_${version} OBJECT target_version.c)
  target_link_libraries(headers_version_${version} PRIVATE coxa_headers)
  target_compile_definitions(headers_version_${version} PRIVATE EXPECTED=${version}
    $<$<NOT:$<EQUAL:${version},700>>:HIP_TARGET_API_VERSION=${version}>)
endforeach()

# The C++ overloads are tested against stand-ins for the C functions, without the runtime.
add_executable(headers_test overloads_test.cpp)
target_link_libraries(headers_test PRIVATE coxa_headers)
coxa_register_tests(headers_test)
