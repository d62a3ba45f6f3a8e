# CMake builds the GoogleTests. The other folders need no build: lit runs test/lit, and pytest the rest.
add_subdirectory(unit)
