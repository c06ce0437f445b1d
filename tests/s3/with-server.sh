#!/bin/sh
# Runs a command beside a throwaway S3 server on 127.0.0.1, which it finds through SPILL_TEST_S3_*.
set -eu

# Nothing here may lead a test to a cloud, a metadata address or a proxy.
# shellcheck disable=SC2046 # A list of names.
unset $(env | sed -n 's/^\(AWS_[A-Z0-9_]*\)=.*/\1/p') http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY

# Eight ports, below the range that the kernel hands out.
port=${SPILL_TEST_S3_PORT:-$((20000 + $$ % 1000 * 8))}
export SPILL_TEST_S3_ENDPOINT="http://127.0.0.1:$port" SPILL_TEST_S3_BUCKET=spill
export SPILL_TEST_S3_ACCESS_KEY_ID=test SPILL_TEST_S3_SECRET_ACCESS_KEY=test-secret

data=$(mktemp -d)
cat >"$data/s3.json" <<JSON
{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"], "credentials": [
  {"accessKey": "$SPILL_TEST_S3_ACCESS_KEY_ID", "secretKey": "$SPILL_TEST_S3_SECRET_ACCESS_KEY"}]}]}
JSON

(cd "$data" && exec weed server -dir="$data" -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
  -master.port=$((port + 2)) -master.port.grpc=$((port + 3)) -master.volumeSizeLimitMB=512 -master.electionTimeout=1s \
  -volume.port=$((port + 4)) -volume.port.grpc=$((port + 5)) -volume.max=32 -volume.minFreeSpace=0 \
  -filer -filer.port=$((port + 6)) -filer.port.grpc=$((port + 7)) -filer.localSocket="$data/filer.sock" \
  -s3 -s3.ip.bind=127.0.0.1 -s3.port="$port" -s3.port.grpc=$((port + 1)) -s3.port.iceberg=0 \
  -s3.localSocket="$data/s3.sock" -s3.config="$data/s3.json") >"$data/log" 2>&1 &
export SPILL_TEST_S3_PID=$!

stop() {
  set +e
  kill -KILL "$SPILL_TEST_S3_PID" 2>/dev/null
  wait "$SPILL_TEST_S3_PID" 2>/dev/null
  # No flag moves the sockets that the server makes for its own ports.
  [ -S "$data/s3.sock" ] && for offset in 1 3 5 7; do rm -f /tmp/seaweedfs-*-grpc-$((port + offset)).sock; done
  rm -rf "$data"
}
trap stop EXIT
trap 'exit 130' INT TERM HUP

put() {
  curl --silent --fail --max-time 20 --output /dev/null --request PUT --data-binary "$2" --aws-sigv4 aws:amz:us-east-1:s3 \
    --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' --header 'content-type: text/plain' \
    --user "$SPILL_TEST_S3_ACCESS_KEY_ID:$SPILL_TEST_S3_SECRET_ACCESS_KEY" "$SPILL_TEST_S3_ENDPOINT/$1"
}

# Its socket shows that the server on that port is ours, and a write that it has a volume.
tries=0
until [ -S "$data/s3.sock" ] && { put "$SPILL_TEST_S3_BUCKET" ''; put "$SPILL_TEST_S3_BUCKET/ready" yes; }; do
  tries=$((tries + 1))
  if [ "$tries" -gt 240 ] || ! kill -0 "$SPILL_TEST_S3_PID" 2>/dev/null; then
    tail -n 20 "$data/log" >&2
    echo "SeaweedFS did not start; SPILL_TEST_S3_PORT chooses other ports" >&2
    exit 1
  fi
  sleep 0.5
done

"$@"
