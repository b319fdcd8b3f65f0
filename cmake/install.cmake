# The program finds its modules and suites relative to its own file, so the folders' names are fixed.
set(binaries tbench)
install(TARGETS tbench DESTINATION bin)
foreach(module tbench_reaper tbench_python tbench_cuda tbench_mpi)
  if(TARGET ${module})
    install(TARGETS ${module} DESTINATION lib/tbench)
    list(APPEND binaries ${module})
  endif()
endforeach()
# An installation keeps using the libraries that it was built with. scripts/package brings them along instead.
set_target_properties(${binaries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(DIRECTORY include/tbench DESTINATION include)
install(DIRECTORY configs/ DESTINATION share/tbench/suites FILES_MATCHING PATTERN *.yaml)
install(DIRECTORY examples DESTINATION share/tbench OPTIONAL PATTERN *.so EXCLUDE PATTERN minilm EXCLUDE
        PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY src/backends/python/ DESTINATION share/tbench/python FILES_MATCHING PATTERN *.py
                                                                       PATTERN __pycache__ EXCLUDE)

install(PROGRAMS scripts/qualify DESTINATION bin RENAME tbench-qualify)
install(DIRECTORY scripts/qualification DESTINATION share/tbench)

install(DIRECTORY docs DESTINATION share/doc/tbench)
install(FILES README.md LICENSE DESTINATION share/doc/tbench)
