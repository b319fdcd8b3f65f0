tbench_add_subfolders()
