#!/bin/bash
# Accept the nodes of a Slurm job. The arguments are those of `matchbench accept`:
#
#   sbatch --nodes=128 accept.sbatch mpi:openmpi --device mlx5_0
#
# Without --no-kill, Slurm would end the whole job when a node dies. A job that is requeued, or
# submitted again with the same ACCEPT_OUT, goes on where it stopped.
#SBATCH --job-name=accept
#SBATCH --exclusive
#SBATCH --no-kill
#SBATCH --time=1:00:00
#SBATCH --signal=B:TERM@60

command -v matchbench >/dev/null || module load matchbench
exec matchbench accept "$@" --out "${ACCEPT_OUT:-accept-$SLURM_JOB_ID}" --resume
