# The stress tests of docs/reliability.md. They use only the library's public headers.

# The fuzzer builds its indexes with this too.
add_library(nearstone_model STATIC model.cc space.cc)
target_link_libraries(nearstone_model PUBLIC nearstone_oracle)

add_executable(nearstone_stress
  arrivals.cc damage.cc disk.cc errors.cc histories.cc kills.cc libc_wrapper.cc main.cc power.cc
  questions.cc readers.cc script.cc trial.cc)
target_link_libraries(nearstone_stress PRIVATE nearstone_model ${CMAKE_DL_LIBS})
# Only brute force needs speed.
target_compile_options(nearstone_model PRIVATE -O1)
target_compile_options(nearstone_stress PRIVATE -O1)
set_source_files_properties(space.cc PROPERTIES COMPILE_OPTIONS -O3)
# With this, libc's headers would define open() and read() too.
set_source_files_properties(libc_wrapper.cc PROPERTIES COMPILE_OPTIONS -U_FORTIFY_SOURCE)

foreach(name histories kills power errors damage readers threads)
  add_test(NAME "stress: ${name}" COMMAND nearstone_stress ${name})
endforeach()
