cmake_minimum_required(VERSION 3.13)
project(examples C)

add_library(examples STATIC frame.c ring.c stats.c voxels/voxels.c)

enable_testing()
include(tests/ocelot.cmake OPTIONAL)
