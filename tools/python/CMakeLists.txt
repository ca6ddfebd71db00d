# Builds the native half of the Python module; `pip install .` drives it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(nearstone_python NOMINSIZE NB_SUPPRESS_WARNINGS
  additions.cc arguments.cc arrays.cc arrow_cells.cc arrow_column.cc arrow_stream.cc
  attribute_arrays.cc attribute_rows.cc attribute_values.cc converted.cc documents.cc errors.cc
  gil.cc handle.cc inspecting.cc joining.cc maintaining.cc module.cc queries.cc result.cc
  retyped.cc searching.cc tables.cc utf8.cc writing.cc)
set_target_properties(nearstone_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(nearstone_python PRIVATE nearstone::nearstone nearstone_mapping Python::NumPy)
install(TARGETS nearstone_python LIBRARY DESTINATION nearstone COMPONENT python)
