# coxa_precompile(TARGET [LIKE OTHER] [HEADERS header...]): parses the common standard headers, and HEADERS, once for
# TARGET's C++ sources, or shares that work with OTHER, which must be compiled alike. Call it after setting options on
# single sources: clang refuses a precompiled header that was made for another language, CPU or -O.
function(coxa_precompile target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LIKE HEADERS)
  if(arg_LIKE)
    target_precompile_headers(${target} REUSE_FROM ${arg_LIKE})
  else()
    set(headers algorithm array atomic bit chrono cstring functional map memory mutex optional span string
      unordered_map utility vector ${arg_HEADERS})
    list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    target_precompile_headers(${target} PRIVATE ${headers})
  endif()

  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_source_file_property(options "${source}" COMPILE_OPTIONS)
    if(options MATCHES "-march|-O|-x;hip")
      set_source_files_properties("${source}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()
