foreach(module FetalBiometry FetalCRLQuality)
  slicer_add_python_unittest(SCRIPT ${CMAKE_SOURCE_DIR}/${module}/${module}.py)
endforeach()
