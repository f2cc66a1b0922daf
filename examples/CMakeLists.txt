cmake_minimum_required(VERSION 3.15)
project(examples C)

add_library(examples STATIC frame.c ring.c stats.c voxels/voxels.c)

enable_testing()
include(tests/ocelot.cmake OPTIONAL)
