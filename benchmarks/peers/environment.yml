# The frameworks that tbench is checked and timed against. Building and testing tbench needs none of it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - numpy
  - pip
  - pip:
      - onnx==1.22.0
      - onnxruntime==1.32.0
