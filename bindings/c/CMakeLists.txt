# Builds the OpenGL example against an installed Moonspark:
#
#   cmake -S bindings/c -B target/demo && cmake --build target/demo
#   target/demo/demo scripts/shield.lua

cmake_minimum_required(VERSION 3.16)
project(demo C)

find_package(moonspark 0.1 REQUIRED)
find_package(SDL2 REQUIRED)
find_package(OpenGL REQUIRED)

add_executable(demo ../../examples/opengl/main.c)
target_link_libraries(demo PRIVATE moonspark::moonspark SDL2::SDL2 OpenGL::GL)
