# cmake -DFILE=binary -DFOLDERS=a:b -P set_library_path.cmake
# Replaces the folders in which a binary looks for its libraries. The new text must be no longer than the old.
file(RPATH_SET FILE "${FILE}" NEW_RPATH "${FOLDERS}")
