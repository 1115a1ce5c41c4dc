#!/usr/bin/env bash
# Runs jev against a third-party System One server with a real model: llm2jev and SmolLM2-135M, on loopback.
# It tests the wire, not the quality of decisions. Needs micromamba and about 2 GB in FOLDER.
set -euo pipefail
folder=${1:?usage: scripts/real-model.sh FOLDER}
cd "$(dirname "$0")/.."

if [[ ! -x $folder/env/bin/llm2jev ]]; then
  micromamba create -y -q -p "$folder/env" -c conda-forge python=3.12 pytorch-cpu pip
  "$folder/env/bin/python" -m pip install -q llm2jev==0.6.1 transformers accelerate
fi
OMP_NUM_THREADS=1 "$folder/env/bin/llm2jev" --model HuggingFaceTB/SmolLM2-135M-Instruct --backend hf \
  --host 127.0.0.1 --port 18712 >"$folder/server.log" 2>&1 &
server=$!
trap 'kill $server' EXIT
for _ in $(seq 180); do
  curl -sf http://127.0.0.1:18712/health >/dev/null && break
  sleep 1
done
# A model on the CPU may take minutes over one command.
export JEV_TEST_DEADLINE_S=1800
JEV_TEST_SERVER=http://127.0.0.1:18712 cargo test --locked --test binaries -- --ignored --nocapture --test-threads 1 real_model::
