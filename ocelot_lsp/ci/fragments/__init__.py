"""Files that add the suites to a CMake, Meson or Make build."""
