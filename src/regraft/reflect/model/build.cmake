# Read after each project() of llama-cpp-python's build.

# The binding builds llama.cpp's `common` library, a third of the work, and never loads it.
set(LLAMA_BUILD_COMMON OFF)
set(LLAVA_BUILD OFF)

# GCC 12 drops the stores that set up AMX tiles, and the build then dies with SIGILL on CPUs that have AMX.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND PROJECT_NAME STREQUAL "llama.cpp")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fno-dse;-fno-tree-dse>")
endif()
