# conda env create -f environment.yml && conda activate cscl
name: cscl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9.13
  - filelock>=3.21
  - huggingface_hub>=0.30
  - ipywidgets>=8.1
  - jupyter_server>=2.4
  - jupyterlab>=4.2
  - jupytext>=1.16
  - matplotlib-base>=3.9
  - numpy>=1.26
  - pillow>=11.3
  - platformdirs>=4
  - pooch>=1.8.1
  - pytorch>=2.11
  - safetensors>=0.5
  - scikit-learn>=1.5
  - scipy>=1.11
  - timm>=1.0.20
  - tqdm>=4.66
  - traitlets>=5.7
  - typer>=0.19
  - pip
  - pip:
      - --editable .  # also brings pillow-heif, and on macOS a newer torch if conda's is too old
