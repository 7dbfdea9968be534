#!/bin/bash
#SBATCH --job-name={{ job }}
{% block resources %}{% endblock %}
#SBATCH --cpus-per-task={{ cpus }}
#SBATCH --requeue
#SBATCH --open-mode=append
# Add what your cluster needs here, such as --time, --mem and --partition.
# The whole sweep takes roughly {{ duration }} of one CPU.
set -euo pipefail

export PATH={{ programs | quoted }}:$PATH
{% for name, value in variables.items() %}
export {{ name }}={{ value | quoted }}
{% endfor %}
unset OPTSWEEP_CPUS  # The allocation decides.
cd {{ folder | quoted }}
result={{ result | quoted }}

# SQLite needs a local disk. No other job or user sees this folder, or the tokens in it.
scratch=$(mktemp --directory --tmpdir optsweep-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 143' TERM
own_home=${OPTSWEEP_HOME:-}
export OPTSWEEP_HOME=$scratch

cat > "$scratch/spec.yaml" <<'{{ end }}'
{{ spec }}
{{ end }}

{% block work %}{% endblock %}
