# The frameworks that tbench is checked and timed against. Building and testing tbench needs none of it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - numpy
  - onnx=1.22.0
  - pip
  - pip:
      - onnxruntime==1.32.0
