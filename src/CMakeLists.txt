add_subdirectory(base)
add_subdirectory(rtc)
add_subdirectory(softgpu)
