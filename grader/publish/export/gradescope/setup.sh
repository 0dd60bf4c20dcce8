#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
source="$(cd "$(dirname "$0")" && pwd)"
root="$(dirname "$source")"

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends libseccomp2 python3-venv

# Ubuntu 22.04 has Python 3.10, which is too old, and only a release candidate of 3.11. uv fetches the version that the
# zip was built with, unless the image has it.
python3 -m venv "$root/tools"
"$root/tools/bin/pip" install --no-cache-dir uv
UV_PYTHON_INSTALL_DIR="$root/python" \
    "$root/tools/bin/uv" venv --no-project --python "$(cat "$source/python-version")" "$root/venv"
python="$root/venv/bin/python"
"$root/tools/bin/pip" --python "$python" install --no-cache-dir --requirement "$source/requirements.txt"
rm -r "$root/tools"

# Every submission starts from this image, so whatever is cached now is saved each time.
"$python" -m compileall -q "$source/gabarito"
MPLCONFIGDIR="$root/cache/gabarito" "$python" -c "import matplotlib.pyplot"
# A broken installation should fail the build, and not the first submission.
PYTHONPATH="$source" "$python" -P -c "import pyseccomp, gabarito.grader.publish.export.gradescope.run"
