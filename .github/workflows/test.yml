# Installs as docs/install.md says, and runs what `make test` runs. Windows has no make.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", bin: bin }
          - { os: ubuntu-latest, python: "3.14", bin: bin }
          - { os: macos-latest, python: "3.13", bin: bin }
          - { os: windows-latest, python: "3.13", bin: Scripts }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      VENV_PYTHON: .venv/${{ matrix.bin }}/python
    steps:
      # Tests compare files byte for byte, so Windows must not change their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install bubblewrap, which confines the notebooks that are graded
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install
        run: |
          python data_scripts/create_venv.py
          "$VENV_PYTHON" -m pip install --constraint constraints.txt --editable ".[lab,test,course,site]"
      - name: Run the tests and the lessons
        run: |
          "$VENV_PYTHON" -m pytest --numprocesses 2 --dist loadfile
