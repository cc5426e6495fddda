# Not yet run: README.md says what has been tried. It builds and tries the wheels, and publishes nothing.
name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: ubuntu-24.04
            target: x86_64-unknown-linux-gnu
            options: --zig --compatibility manylinux2014 --features cmake
          - runner: ubuntu-24.04-arm
            target: aarch64-unknown-linux-gnu
            options: --zig --compatibility manylinux2014 --features cmake
          - runner: macos-15
            target: aarch64-apple-darwin
          - runner: macos-15-intel
            target: x86_64-apple-darwin
          # cfitsio needs pthreads, which MinGW has and MSVC lacks.
          - runner: windows-2025
            target: x86_64-pc-windows-gnu
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.10"
      - run: rustup toolchain install 1.95 --profile minimal --target ${{ matrix.target }} && rustup default 1.95
      - run: pip install "maturin[zig]"
      - run: maturin build --release --target ${{ matrix.target }} ${{ matrix.options }}
      - name: Try both jobs
        run: |
          pip install target/wheels/*.whl
          cd "$RUNNER_TEMP"
          sunsift demo sunspot --out sunspot.fits
          sunsift demo frames --out frames
          python -c "import sunsift; print(sunsift.scan('sunspot.fits'), sunsift.screen('frames', 'screened'))"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.target }}
          path: target/wheels/*.whl
