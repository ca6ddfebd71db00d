# Which column of a table plays which role, for the command line and the Python module alike.

nearstone_require(simdjson libsimdjson-dev)

add_library(nearstone_mapping STATIC
  attribute_roles.cc geographic.cc mapping.cc name_finder.cc options.cc place.cc roles.cc
  value_types.cc words.cc)
target_link_libraries(nearstone_mapping PUBLIC nearstone_formats PRIVATE icu::icu simdjson::simdjson)
