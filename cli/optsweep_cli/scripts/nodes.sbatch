{% extends "common.sbatch" %}
{% block resources %}
#SBATCH --nodes={{ count }}
#SBATCH --ntasks-per-node=1
{% endblock %}
{% block work %}
# The job has its own tokens, which travel only in the environment, and takes any free ports.
unset OPTSWEEP_URL OPTSWEEP_DB OPTSWEEP_TOKEN OPTSWEEP_RAY_TOKEN RAY_AUTH_TOKEN
OPTSWEEP_TOKEN=$(optsweep token) OPTSWEEP_RAY_TOKEN=$(optsweep token --ray)
export OPTSWEEP_TOKEN OPTSWEEP_RAY_TOKEN

# If this job is requeued, or submitted again, it goes on from the runs that it saved.
if [[ -e $result.unfinished ]]; then
    optsweep import "$result.unfinished"
fi
save() {
    optsweep export last --format archive --out "$result.unfinished"
}
finish() {
    trap '' TERM
    if [[ ${server:-} && ! ${ended:-} ]]; then  # First of all, since Slurm kills what lingers.
        kill -KILL "$server" 2> /dev/null && wait "$server" || true
        save || true
    fi
    scancel --signal=TERM "$SLURM_JOB_ID" || true  # The workers. Through srun they would be killed.
    kill $(jobs -p | grep -vx "${workers:-}") 2> /dev/null || true
    rm -rf "$scratch"
    wait
}
trap finish EXIT

# The other nodes must reach the head at this address. Ray does not encrypt its traffic.
host=127.0.0.1
if ((SLURM_JOB_NUM_NODES > 1)); then
    host=$(hostname)
fi
optsweep head --host "$host" --port 0 --cpus 0 2> "$scratch/head.log" &
until OPTSWEEP_RAY_ADDRESS=$(grep -soP 'running at \K[^,\s]+' "$scratch/head.log"); do
    kill -0 $! || { cat "$scratch/head.log"; exit 1; }
    sleep 0.5
done
export OPTSWEEP_RAY_ADDRESS

# After `sbatch --export=NONE`, srun would not pass on the address and the token by itself.
srun --export=ALL --cpus-per-task="$SLURM_CPUS_PER_TASK" optsweep worker &
workers=$!
optsweep serve --port 0 &
server=$!
until [[ -s $scratch/server.lock ]]; do
    kill -0 $!
    sleep 0.5
done
services=$(jobs -p)

optsweep submit "$scratch/spec.yaml" --wait &
while kill -0 $! 2> /dev/null; do
    for process in $services; do kill -0 "$process"; done  # The job fails if one has ended.
    if ((SECONDS > 600)); then save; SECONDS=0; fi
    sleep 1
done
status=0
wait $! || status=$?  # A sweep with failed cells is saved too.
optsweep export last --out "$result"
rm -f "$result.unfinished"
ended=yes
exit "$status"
{% endblock %}
