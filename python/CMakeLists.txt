# The package `kern`: its native module, a way to import it from the build tree, and what the wheel holds.
find_package(Python 3.11 COMPONENTS Interpreter Development.Module NumPy)
if(NOT Python_FOUND)
  kern_missing("Python 3.11 or later, with its headers and NumPy" python3-dev)
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT nanobind_DIR)
  message(FATAL_ERROR "${Python_EXECUTABLE} has no nanobind. Run `utils/install build`, or install nanobind with pip, "
                      "or leave the Python package out with -DKERN_BUILD_PYTHON=OFF.")
endif()
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
# The compiler's library is opened at first use, from the runtime's folder, so that importing kern does not load it.
nanobind_add_module(kern-python NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(kern-python PRIVATE kern-runtime Python::NumPy ${CMAKE_DL_LIBS})
target_link_options(kern-python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit_*; local: *; };\n")
target_compile_definitions(kern-python PRIVATE KERN_VERSION="${PROJECT_VERSION}")
set_target_properties(kern-python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH $ORIGIN/lib BUILD_WITH_INSTALL_RPATH ON
                                             LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/kern)

# The tree's folder has the wheel's layout, but for a stub that leads to the sources. Their path is written as
# hexadecimal, which needs no quoting whatever its letters.
string(HEX ${CMAKE_CURRENT_SOURCE_DIR}/kern KERN_SOURCES_HEX)
configure_file(${PROJECT_SOURCE_DIR}/utils/cmake/in_place.py.in kern/__init__.py @ONLY)
file(CREATE_LINK ../../lib ${CMAKE_CURRENT_BINARY_DIR}/kern/lib SYMBOLIC)

set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS kern-python DESTINATION kern ${in_wheel})
install(TARGETS kern-runtime kern-compiler DESTINATION kern/lib ${in_wheel})
install(TARGETS ${KERN_TOOLS} DESTINATION kern/bin ${in_wheel})

foreach(package nanobind numpy)
  set(script "import importlib.metadata as m; print(next(f.locate() for f in m.files('${package}')
              if '.dist-info' in f.parts[0] and f.stem == 'LICENSE' and len(f.parts) <= 3), end='')")
  execute_process(COMMAND ${Python_EXECUTABLE} -c "${script}" OUTPUT_VARIABLE terms ERROR_QUIET)
  if(terms)
    kern_ship_terms(${package} ${terms} WHEEL_ONLY)
  endif()
endforeach()
