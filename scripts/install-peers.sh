#!/usr/bin/env bash
# Installs the programs that the benchmark times beside jev into FOLDER; then set JEV_BENCH_PEERS=FOLDER.
set -euo pipefail
folder=${1:?usage: scripts/install-peers.sh FOLDER}
npm install --silent --prefix "$folder" @typesafe-ai/sdk cc-safety-net
python3 -m venv "$folder/venv"
"$folder/venv/bin/pip" install --quiet checkwash
micromamba create --quiet --yes --prefix "$folder/conda" --override-channels --channel conda-forge jujutsu
