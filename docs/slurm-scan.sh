#!/bin/sh
# Shares a scan out over a Slurm job array, and merges the shards. Run it again to finish what failed.
#
#   sh slurm-scan.sh SHARDS RUN PATH... --model FILE [other options of `sunsift scan`]
#
# CPUS and MEMORY are what each job asks for. sbatch reads its own SBATCH_PARTITION, SBATCH_ACCOUNT
# and SBATCH_TIMELIMIT.
set -eu

if [ $# -lt 4 ]; then
    echo "usage: sh $0 SHARDS RUN PATH... --model FILE [OPTION...]" >&2
    exit 2
fi
# Sunsift's G is 10^9 bytes and Slurm's is 2^30, which leaves a margin.
export SHARDS="$1" RUN="${2%/}" CPUS="${CPUS:-4}" MEMORY="${MEMORY:-2G}" SUNSIFT="${SUNSIFT:-sunsift}"
shift 2
mkdir -p "$RUN.parts"

# Submits the script on standard input, and prints the job's number.
submit() {
    job=$(sbatch --parsable --export=ALL --cpus-per-task="$CPUS" --mem="$MEMORY" "$@") && echo "${job%%;*}"
}

shards=$(submit --job-name=sunsift-shard --array="1-$SHARDS" --output="$RUN.parts/log-%a" /dev/stdin "$@" <<'END'
#!/bin/sh
exec "$SUNSIFT" scan "$@" --threads "$CPUS" --memory "$MEMORY" \
    --shard "$SLURM_ARRAY_TASK_ID/$SHARDS" --out "$RUN.parts/$SLURM_ARRAY_TASK_ID-of-$SHARDS"
END
)
merge=$(submit --job-name=sunsift-merge --dependency="afterany:$shards" --output="$RUN.parts/log-merge" <<'END'
#!/bin/sh
exec "$SUNSIFT" merge "$RUN.parts"/*-of-"$SHARDS" --threads "$CPUS" --memory "$MEMORY" --out "$RUN"
END
)
echo "Jobs $shards and $merge will write $RUN. The outcome will be in $RUN.parts/log-merge."
