if(NLPINN_BUILD_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
endif()

function(nlpinn_executable name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE src)
  target_link_libraries(${name} PRIVATE ${arg_USES})
endfunction()

# The program test_NAME, from tests/NAME/. It runs under mpiexec once for each count of ranks that follows the
# name, and must then include mpi_environment.hpp, which starts MPI.
function(nlpinn_module_test name)
  file(GLOB sources CONFIGURE_DEPENDS tests/${name}/*.cpp)
  nlpinn_executable(test_${name} SOURCES ${sources} USES nlpinn_${name} GTest::gmock_main)
  target_compile_options(test_${name} PRIVATE -O1)
  target_include_directories(test_${name} PRIVATE tests)
  if(NOT ARGN)
    add_test(NAME ${name} COMMAND test_${name})
  endif()
  # More ranks than cores, as Open MPI 4 and 5 spell it.
  set(oversubscribe OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  foreach(ranks IN LISTS ARGN)
    add_test(NAME ${name}_${ranks}_ranks COMMAND
      ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} $<TARGET_FILE:test_${name}>)
    set_tests_properties(${name}_${ranks}_ranks PROPERTIES
      LABELS mpi PROCESSORS ${ranks} TIMEOUT 600 ENVIRONMENT "${oversubscribe}")
  endforeach()
endfunction()

# nlpinn_module(NAME USES library... [TEST_RANKS count...])
# The static library nlpinn_NAME, from src/NAME/, and its tests.
function(nlpinn_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;TEST_RANKS")
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set_property(GLOBAL APPEND PROPERTY NLPINN_LIBRARIES nlpinn_${name})
  add_library(nlpinn_${name} STATIC ${sources})
  target_include_directories(nlpinn_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
  target_link_libraries(nlpinn_${name} PUBLIC ${arg_USES})
  if(NLPINN_BUILD_TESTS)
    nlpinn_module_test(${name} ${arg_TEST_RANKS})
  endif()
endfunction()
