{% extends "common.sbatch" %}
{% block resources %}
#SBATCH --array=1-{{ count }}
{% endblock %}
{% block work %}
shards={{ count }}  # As in --array.
parts=$result.parts-of-$shards
mkdir -p "$parts"

# If this task is requeued, or the whole script submitted again, it goes on where it was.
status=0
optsweep run "$scratch/spec.yaml" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
    --out "$parts/part-$SLURM_ARRAY_TASK_ID.optsweep" || status=$?
((status == 0 || status == 3)) || exit "$status"  # With 3, cells failed and the rest is saved.

# The task that ends last imports the parts, and writes them as one file.
touch "$parts/done-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID"
finished=("$parts/done-$SLURM_ARRAY_JOB_ID-"*)
if (({{ "${#finished[@]}" }} == shards)); then
    # It fails if they do not make one sweep, or if the plug-ins no longer give their values.
    sweep=$(OPTSWEEP_URL= OPTSWEEP_DB= optsweep import "$parts"/part-*.optsweep)
    changes=$(OPTSWEEP_URL= OPTSWEEP_DB= optsweep run "$scratch/spec.yaml" --dry-run --json |
        {{ python | quoted }} -I -c 'import json, sys; print(*json.load(sys.stdin)["plugin_changes"], sep="\n")')
    if [[ $changes ]]; then
        echo "$changes" >&2
        echo "A plug-in or its data changed during the job. Remove $parts and submit again." >&2
        exit 1
    fi
    OPTSWEEP_URL= OPTSWEEP_DB= optsweep export "$sweep" --out "$result"
    if [[ ${OPTSWEEP_URL:-} ]]; then
        OPTSWEEP_HOME=$own_home optsweep import "$result"  # With your token, and not the job's.
    fi
fi
exit "$status"
{% endblock %}
