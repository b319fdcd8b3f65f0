tbench_library(report FOLDERS page LINKS tbench_results)

# The page's chart library comes from Python's plotly package. Without it, everything but --html works.
set(package_folders "")
foreach(prefix IN LISTS CMAKE_PREFIX_PATH CMAKE_SYSTEM_PREFIX_PATH ITEMS $ENV{CONDA_PREFIX} $ENV{VIRTUAL_ENV})
  file(GLOB found "${prefix}/lib/python3*/*-packages/plotly/package_data")
  list(APPEND package_folders ${found})
endforeach()
find_file(TBENCH_PLOTLY plotly.min.js PATHS ${package_folders} NO_DEFAULT_PATH DOC "The chart library of --html")

file(GLOB embedded page/*.html page/*.css page/*.js)
set(definitions "TBENCH_PAGE_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}/page\"")
if(TBENCH_PLOTLY)
  list(APPEND embedded "${TBENCH_PLOTLY}")
  list(APPEND definitions "TBENCH_PLOTLY=\"${TBENCH_PLOTLY}\"")
else()
  message(WARNING "No plotly.min.js was found, so --html will not work. Install plotly, or set TBENCH_PLOTLY.")
endif()
set_source_files_properties(page/assets.cpp PROPERTIES COMPILE_DEFINITIONS "${definitions}" OBJECT_DEPENDS "${embedded}"
                                                       SKIP_PRECOMPILE_HEADERS ON)
