# Finds dependencies, and names the Debian package of one that is missing.

function(nearstone_missing name package)
  message(FATAL_ERROR "${name} was not found. On Debian or Ubuntu: apt install ${package}")
endfunction()

# A dependency with a CMake package. Further arguments go to find_package.
macro(nearstone_require name package)
  find_package(${name} CONFIG QUIET ${ARGN})
  if(NOT ${name}_FOUND)
    nearstone_missing(${name} "${package}")
  endif()
endmacro()

# A dependency without one, as the target `name::name`. `library` is empty if it is header-only.
function(nearstone_require_files name package header library)
  find_path(${name}_INCLUDE_DIR ${header})
  if(library)
    find_library(${name}_LIBRARY ${library})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (library AND NOT ${name}_LIBRARY))
    nearstone_missing(${name} "${package}")
  endif()
  add_library(${name}::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${name}::${name} INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(${name}::${name} INTERFACE ${${name}_LIBRARY})
endfunction()
