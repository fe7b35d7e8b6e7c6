# From this folder: conda env create -f environment.yml && conda activate learndyn
# The libraries come from the same pins as .venv, so both give the same cache keys.
name: learndyn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - make
  - pip
  - pip:
      - -r requirements.txt
      - -e .
